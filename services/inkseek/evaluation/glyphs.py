"""Recognition of oracle-bone characters and of unseen scripts, by the glyph encoder and by HOG."""

import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from skimage.feature import hog
from sklearn.metrics import roc_auc_score

from inkseek.arrays import Floats, Integers, unit
from inkseek.engine.confidence import Calibration, Verdict, calibrate, judge
from inkseek.engine.labels import scores_against_others
from inkseek.engine.parts import Parts
from inkseek.engine.representations.base import Representation
from inkseek.engine.representations.glyph import Glyph, ink_of
from inkseek.evaluation.metrics import calibration_error, mean_average_precision, ranked, same
from inkseek.evaluation.report import Table
from inkseek.inference.bundle import SHIPPED, Bundle
from inkseek.jobs.datasets import read_rows
from inkseek.jobs.glyph_sets import Glyphs, is_unseen, unseen_alphabets
from inkseek.jobs.training.course import Course
from inkseek.jobs.training.glyph import default_epochs, fine_tune
from inkseek.preprocess.ink import fit_ink
from inkseek.preprocess.service import Kind, Picture
from inkseek.progress import Progress

_PROBES = 400
_EPISODES = 20


class Hog(Representation):
    """The baseline."""

    name = "HOG"
    kinds = frozenset({Kind.GLYPHS})

    def encode(self, pictures: Sequence[Picture]) -> Floats:
        squares = (cv2.GaussianBlur(fit_ink(ink_of(picture), 48, 44), (0, 0), 1) for picture in pictures)
        return unit([hog(square, pixels_per_cell=(8, 8), cells_per_block=(2, 2)) for square in squares])


def glyphs(data: Path, progress: Progress) -> list[Table]:
    """The shipped encoder beside HOG, on test splits."""
    progress("reading", 0, 1)
    train, test = (Glyphs.read(read_rows(data, "isobs", split=split)) for split in ("train", "test"))
    dictionary = Glyphs.read(read_rows(data, "oracle_dictionary"))
    strokes = Glyphs.read(read_rows(data, "oracle_strokes", split="test"))
    strokes = strokes.where(np.isin(strokes.labels, dictionary.labels))
    scripts = Glyphs.read(unseen_alphabets(data)[1])
    sizes = Counter([*train.labels, *test.labels])
    common = [label for label, size in sizes.items() if size >= 25]
    unseen = [label for label in sizes if is_unseen(label)]
    tables: dict[str, Table] = {}
    for done, method in enumerate((Hog(Parts()), _shipped())):
        progress("measuring", done, 2)
        isobs = Trial.of(method, test, train)
        figures = {
            "IsOBS, test against train": isobs.figures(),
            "IsOBS, characters with 25 images or more": isobs.among(common).figures(),
            "Pen strokes against the dictionary": Trial.of(method, strokes, dictionary).figures(),
            "Rubbings, test against gallery": Trial.of(method, *_rubbings(data)).figures(),
            "Unseen oracle characters, one example each": isobs.among(unseen).one_example(),
            "Unseen alphabets, one example each": Trial.of(method, scripts, scripts).one_example(),
            "Encoding": {"CPU ms a glyph": _encoding_time(method, test.pictures[:500])},
        }
        for title, row in figures.items():
            tables.setdefault(title, Table(title)).rows[method.name] = row
    return list(tables.values())


def glyph_training(data: Path, progress: Progress) -> list[Table]:
    """Fine-tuning on the gallery of rubbings, and what its speed implies for 20,000 glyphs."""
    test, gallery = _rubbings(data)
    shipped, count = _shipped(), len(gallery.labels)
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        bundle = fine_tune(Course(gallery.pictures, gallery.labels.tolist(), Path(folder), progress=progress))
        minutes = (time.process_time() - began) / 60
        methods = {"as shipped": shipped, "fine-tuned": Glyph(Parts(), bundle)}
        rows = {name: Trial.of(method, test, gallery).figures() for name, method in methods.items()}
    larger = minutes * 20_000 * default_epochs(20_000) / (count * default_epochs(count))
    times = {f"{count:,} glyphs": {"CPU minutes": minutes}, "20,000, extrapolated": {"CPU minutes": larger}}
    return [Table("Rubbings, test against gallery", rows), Table("Time to fine-tune", times)]


@dataclass(frozen=True)
class Trial:
    """Queries scored against a gallery."""

    method: Representation
    queries: Glyphs
    gallery: Glyphs
    vectors: Floats
    scores: Floats

    @classmethod
    def of(cls, method: Representation, queries: Glyphs, gallery: Glyphs) -> Self:
        vectors = gallery.vectors(method)
        scores = queries.scores(method, vectors)
        if queries is gallery:
            np.fill_diagonal(scores, -np.inf)
        return cls(method, queries, gallery, vectors, scores)

    def among(self, labels: list[str]) -> Self:
        rows, columns = np.isin(self.queries.labels, labels), np.isin(self.gallery.labels, labels)
        sets = self.queries.where(rows), self.gallery.where(columns)
        return type(self)(self.method, *sets, self.vectors[columns], self.scores[rows][:, columns])

    def figures(self) -> dict[str, float]:
        """Search by the nearest image, then recognition as calibrated on the gallery alone."""
        truths, labels = self._numbered()
        hits = ranked(self.scores, same(truths, labels))
        fives = [judge(row, labels, Calibration(pooling=0), top=5).labels for row in self.scores]
        figures = {
            "queries": len(truths),
            "top-1": float(hits[:, 0].mean()),
            "top five characters": float((np.array(fives) == truths[:, None]).any(axis=1).mean()),
            "mAP": mean_average_precision(hits),
        }
        if isinstance(self.method, Hog):
            return figures
        probes = np.random.default_rng(0).permutation(len(labels))[:_PROBES].tolist()
        others = scores_against_others(self.method, self.vectors, probes)
        calibration = calibrate(others, labels[probes], labels, self.method.calibration)
        return figures | _recognition([judge(row, labels, calibration) for row in self.scores], truths)

    def one_example(self) -> dict[str, float]:
        """Galleries of one random example a label. For rejection, half of the labels are taken away."""
        truths, labels = self._numbered()
        rng = np.random.default_rng(0)
        prior = self.method.calibration
        verdicts, halved, asked, absent = [], [], [], []
        for _ in range(_EPISODES):
            chosen = np.array([rng.choice(np.flatnonzero(labels == label)) for label in np.unique(labels)])
            half = rng.permutation(chosen)[::2]
            for row, truth in zip(self.scores, truths, strict=True):
                if np.isfinite(row[chosen]).all():
                    verdicts.append(judge(row[chosen], labels[chosen], prior))
                    halved.append(judge(row[half], labels[half], prior))
                    asked.append(truth)
                    absent.append(truth not in labels[half])
        recognition = _recognition(verdicts, np.array(asked))
        rejected = np.array([verdict.rejected for verdict in halved])
        figures = {"characters": len(chosen), "top-1": recognition["recognised"]}
        figures["rejection AUROC"] = roc_auc_score(absent, [verdict.unknown for verdict in halved])
        if isinstance(self.method, Hog):
            return figures
        return figures | {
            "calibration error": recognition["calibration error"],
            "unknown rejected": float(rejected[absent].mean()),
            "known rejected": float(rejected[~np.array(absent)].mean()),
        }

    def _numbered(self) -> list[Integers]:
        numbers = np.unique([*self.queries.labels, *self.gallery.labels], return_inverse=True)[1]
        return np.split(numbers, [len(self.queries.labels)])


def _recognition(verdicts: list[Verdict], truths: Integers) -> dict[str, float]:
    correct = np.array([verdict.labels[0] for verdict in verdicts]) == truths
    confidences = [verdict.confidences[0] for verdict in verdicts]
    return {"recognised": float(correct.mean()), "calibration error": calibration_error(confidences, correct)}


def _encoding_time(method: Representation, pictures: list[Picture]) -> float:
    began = time.process_time()
    for picture in pictures:
        method.encode([picture])
    return 1000 * (time.process_time() - began) / len(pictures)


def _rubbings(data: Path) -> list[Glyphs]:
    return [Glyphs.read(read_rows(data, "oracle_mnist", split=split)) for split in ("test", "gallery")]


def _shipped() -> Glyph:
    return Glyph(Parts(), Bundle(SHIPPED / "glyph"))
