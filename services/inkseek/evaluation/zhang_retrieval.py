"""What Zhang et al.'s method finds on Sketchy, alone and beside meaning."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.spatial.distance import cdist

from inkseek.arrays import Floats, unit
from inkseek.contour import arop, maps
from inkseek.engine.candidates import UNLABELLED, Candidates
from inkseek.engine.parts import Parts
from inkseek.engine.ranking import rank
from inkseek.engine.representations.arop import Arop, Arp
from inkseek.engine.representations.base import Query, Representation
from inkseek.engine.representations.meaning import Meaning
from inkseek.engine.representations.outline import Outline, lines_of
from inkseek.evaluation.metrics import mean_average_precision, precision_at, ranked, same
from inkseek.evaluation.report import Table
from inkseek.jobs.datasets import read_rows
from inkseek.preprocess.service import Kind, Picture
from inkseek.progress import Progress
from inkseek.settings import Settings

T = TypeVar("T")


class Sketchy:
    """One split's sketches, which search its photos."""

    def __init__(self, data: Path, split: str, limit: int | None = None) -> None:
        sketches, photos = (
            read_rows(data, f"sketchy_{name}", split=split) for name in ("sketches", "photos")
        )
        stride = len(photos) // limit if limit else 1
        sketches, photos, read = sketches[::stride], photos[::stride], Parts().preprocess.read
        self.sketches = [read(row["image"], Kind.SKETCHES) for row in sketches]
        self.photos = [read(row["image"], Kind.PHOTOS) for row in photos]
        self._same_class = same([row["label"] for row in sketches], [row["label"] for row in photos])
        self._exact = same([row["photo_id"] for row in sketches], [row["id"] for row in photos])

    def measures(self, scores: Floats) -> dict[str, float]:
        hits = ranked(scores, self._same_class)
        return {
            "precision at 5": precision_at(hits, 5),
            "mAP": mean_average_precision(hits),
            "exact photo first": precision_at(ranked(scores, self._exact), 1),
        }

    def scores(
        self, representation: Representation, sketches: Sequence[Picture], progress: Progress
    ) -> Floats:
        """(sketches, photos), as the engine would rank a collection with this one representation."""
        photos = watched(self.photos, f"{representation.name}: photos", progress)
        stored = np.concatenate([representation.encode([photo]) for photo in photos]).astype(np.float16)
        keys = np.arange(len(stored))
        unlabelled = np.full_like(keys, UNLABELLED)
        candidates = Candidates(keys, unlabelled, [], [stored.astype(np.float32)], keys >= 0)
        rows = []
        for sketch in watched(sketches, f"{representation.name}: sketches", progress):
            query = Query(Kind.PHOTOS, sketch)
            rows.append(rank([representation], query, [representation.probe(query)], candidates, 0).total)
        return np.stack(rows)


def shapes(data: Path, progress: Progress) -> list[Table]:
    """Each shape representation on its own."""
    split = Sketchy(data, "test")
    rows = {
        kind.name: split.measures(split.scores(kind(Parts()), split.sketches, progress))
        for kind in (Arp, Arop, Outline)
    }
    return [Table("Shape alone: Sketchy test", rows)]


def shape_signals(data: Path, progress: Progress) -> list[Table]:
    """What each shape signal adds to meaning, which frames a sketch itself and so is scored only once."""
    split, parts, random = Sketchy(data, "dev"), Parts(), np.random.default_rng(0)
    meaning = split.scores(default_meaning(progress), split.sketches, progress)
    both = split.sketches + [_moved(sketch, random) for sketch in split.sketches]
    rows = {"meaning alone": split.measures(meaning)}
    for kind, weights in ((Outline, (0.25, 0.5, 1)), (Arop, (0.5, 1))):
        aligned, moved = np.split(split.scores(kind(parts), both, progress), 2)
        for how, shape in {"as drawn": aligned, "small and shifted": moved}.items():
            rows |= {f"+ {w} {kind.name}, {how}": split.measures(meaning + w * shape) for w in weights}
    return [Table("Meaning and shape: Sketchy dev", rows)]


def default_meaning(progress: Progress) -> Representation:
    return Meaning(Parts(), Meaning.default_bundle(Settings(), progress))


def _moved(sketch: Picture, random: np.random.Generator) -> Picture:
    """At half size, anywhere on the same canvas."""
    half = len(sketch.pixels) // 2
    top, left = random.integers(half + 1, size=2)
    ink = np.pad(maps.resize(lines_of(sketch), half), ((top, half - top), (left, half - left)))
    return Picture(Kind.SKETCHES, np.dstack([255 - ink] * 3), ink)


def arop_choices(data: Path, progress: Progress) -> list[Table]:
    """The readings of the paper that it leaves open."""
    split = Sketchy(data, "dev")
    sketches, photos = (
        list(zip(*map(_counts, watched(pictures, "tracing", progress)), strict=True))
        for pictures in (split.sketches, split.photos)
    )
    scalings: dict[str, Callable[[Floats], Floats]] = {
        "raw": np.asarray,
        "unit": unit,
        "root": arop.normalised,
    }
    rows = {}
    for name, scale in scalings.items():
        overall, box, image, baseline = (
            cdist(scale(np.stack(queries)), scale(np.stack(items)))
            for queries, items in zip(sketches, photos, strict=True)
        )
        rows[f"{name} counts, ARP"] = split.measures(-baseline)
        for layout, salient in {"box": box, "image": image}.items():
            for weight in (arop.GLOBAL_WEIGHT, 0.5):
                distances = weight * overall + (1 - weight) * salient
                rows[f"{name} counts, over the {layout}, w = {weight}"] = split.measures(-distances)
    return [Table("Readings of AROP: Sketchy dev", rows)]


def _counts(picture: Picture) -> list[Floats]:
    """The global feature, the salient one over its box and over the image, and ARP."""
    tracing = Parts().contour.trace(lines_of(picture))
    salient = maps.salient_contour_map(tracing, maps.candidate_rectangle(tracing.salient))
    over_image = arop.arop(salient, tracing.orientation)
    return [arop.global_feature(tracing), arop.salient_feature(tracing), over_image, arop.arp(tracing)]


def watched(items: Sequence[T], stage: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, len(items))
