"""The public glyph tables as pictures, and the parts of them that shipped models never train on."""

import json
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inkseek.arrays import Floats
from inkseek.engine.representations.base import Query, Representation
from inkseek.errors import InvalidArgument
from inkseek.jobs.datasets import Row, read_rows
from inkseek.preprocess.service import Kind, LocalPreprocessor, Picture
from inkseek.preprocess.strokes import Strokes

UNSEEN_ALPHABETS = ("Korean", "Sanskrit")


def is_unseen(label: str) -> bool:
    """True for two Omniglot alphabets and one IsOBS character in 25."""
    return int(label) % 25 == 0 if label.isdecimal() else label.startswith(UNSEEN_ALPHABETS)


def isobs_parts(data: Path) -> tuple[list[Row], list[Row]]:
    """IsOBS's training split, as the rows to learn from and the rest: unseen characters and validation."""
    rows = read_rows(data, "isobs", split="train")
    counts = Counter(row["label"] for row in rows)

    def held_out(row: Row) -> bool:
        return is_unseen(row["label"]) or (
            counts[row["label"]] > 3 and zlib.crc32(row["id"].encode()) % 30 == 0
        )

    return [row for row in rows if not held_out(row)], [row for row in rows if held_out(row)]


def unseen_alphabets(data: Path) -> tuple[list[Row], list[Row]]:
    """The first ten writers of each character, to choose settings on, and the other ten, to measure on."""
    rows = [row for row in read_rows(data, "omniglot") if is_unseen(row["label"])]
    return [row for row in rows if row["id"][-2:] <= "10"], [row for row in rows if row["id"][-2:] > "10"]


@dataclass(frozen=True)
class Glyphs:
    labels: NDArray[np.str_]
    pictures: list[Picture]

    @classmethod
    def read(cls, rows: list[Row]) -> Self:
        """Blank rows are left out, as indexing does."""
        labels, pictures = [], []
        for row in rows:
            with suppress(InvalidArgument):
                pictures.append(_picture(row))
                labels.append(row["label"])
        return cls(np.array(labels), pictures)

    def where(self, wanted: ArrayLike) -> Self:
        kept = np.flatnonzero(wanted)
        return type(self)(self.labels[kept], [self.pictures[position] for position in kept])

    def vectors(self, representation: Representation) -> Floats:
        """At the precision with which they are stored."""
        batches = (self.pictures[start : start + 16] for start in range(0, len(self.pictures), 16))
        return np.concatenate([representation.encode(batch) for batch in batches], dtype="f2").astype("f4")

    def scores(self, representation: Representation, vectors: Floats) -> Floats:
        """(pictures, vectors), with each picture as a query."""
        probes = (representation.probe(Query(Kind.GLYPHS, picture)) for picture in self.pictures)
        return np.stack([representation.score(probe, vectors) for probe in probes if probe is not None])


def _picture(row: Row) -> Picture:
    if "strokes" in row:
        picture = LocalPreprocessor().draw(Strokes(json.loads(row["strokes"])), Kind.GLYPHS)
    else:
        picture = LocalPreprocessor().read(row["image"], Kind.GLYPHS)
    # Glyph models read only the ink, and the pixels of a whole table would take gigabytes.
    return replace(picture, pixels=np.zeros((0, 0, 3), np.uint8))
