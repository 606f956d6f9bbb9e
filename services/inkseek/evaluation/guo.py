"""Benchmarks of Guo et al.'s representation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from inkseek.arrays import Floats, Integers
from inkseek.descriptor.classifiers import chi_squared_svm, join, logistic_regression, standardise
from inkseek.descriptor.fitting import fit
from inkseek.descriptor.gabor import low_level_representation
from inkseek.descriptor.hierarchy import Recipe
from inkseek.descriptor.thinning import Mask
from inkseek.engine.parts import Parts
from inkseek.engine.representations.guo import Guo, drawing_of
from inkseek.engine.representations.meaning import Meaning, square
from inkseek.evaluation.report import Table
from inkseek.evaluation.zhang_retrieval import Sketchy, default_meaning, watched
from inkseek.evaluation.zhang_speed import timed
from inkseek.jobs.datasets import Row, read_rows
from inkseek.jobs.training.guo import sample_descriptors
from inkseek.preprocess.service import Kind, Picture
from inkseek.progress import Progress
from inkseek.settings import Settings

_FOLDS = range(3)
_TIMED = 50
_FULL = Recipe()
_GABOR_ONLY = replace(_FULL, layers=0, widths=_FULL.widths[:1])
_BASE = replace(_FULL, widths=(0.6, 0.35), pooling="average")
_CHOICES = {
    "base": _BASE,
    "lambda 1.5": replace(_BASE, sparsity=1.5),
    "no auto-encoders": replace(_BASE, layers=0),
    "no residues": replace(_BASE, widths=_BASE.widths[:1]),
    # These widths give the kernel about the same slope at a typical distance.
    "equation 11 without the square": replace(_BASE, squared=False, widths=(0.25, 0.15)),
    "sigma squared halved": replace(_BASE, widths=tuple(width / 2 for width in _BASE.widths)),
    "sigma squared doubled": replace(_BASE, widths=tuple(width * 2 for width in _BASE.widths)),
    "max pooling": replace(_BASE, pooling="max"),
    "160 axes": replace(_BASE, axes=160),
    "as shipped": _FULL,
}


@dataclass(frozen=True)
class _Sketches(Sequence[Picture]):
    """Decoded on each access, since all of TU-Berlin's pictures would fill 5 GB."""

    files: list[bytes]

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, position: int) -> Picture:  # type: ignore[override]
        return Parts().preprocess.read(self.files[position], Kind.SKETCHES)

    def subset(self, chosen: Mask) -> "_Sketches":
        return _Sketches(list(compress(self.files, chosen)))


def guo_choices(data: Path, progress: Progress) -> list[Table]:
    """One change at a time, without fold 0. For speed, on a quarter of the classes and of the points."""
    rows = [row for row in read_rows(data, "tuberlin") if row["fold"] != 0]
    classes = sorted({row["label"] for row in rows})[::4]
    pictures, labels, folds = _columns([row for row in rows if row["label"] in classes])
    random = np.random.default_rng(0)
    points = [random.permutation(_descriptors(picture))[: 784 // 4].copy() for picture in pictures]
    sample = np.concatenate([each[:15] for each in points])
    table = Table("Readings of Guo et al.: 63 classes of TU-Berlin, folds 1 and 2 testing each other")
    for name, recipe in watched(list(_CHOICES.items()), "choices", progress):
        model = fit(recipe, sample)
        vectors = np.stack([model.encode(each) for each in points])
        accuracies = [_svm_accuracy(vectors, labels, folds != fold) for fold in (1, 2)]
        table.rows[name] = {"chi-squared SVM": float(np.mean(accuracies))}
    return [table]


def guo_recognition(data: Path, progress: Progress) -> list[Table]:
    """The paper's protocol: each fold is tested with everything fitted on the other two."""
    pictures, labels, folds = _columns(read_rows(data, "tuberlin"))
    # Plain embeddings, since the priors that `Meaning.encode` applies were fitted to labels of every fold.
    embed = Meaning(Parts(), Meaning.default_bundle(Settings(), progress)).embedder.image
    neural = np.stack([embed(square(picture)) for picture in watched(pictures, "SigLIP", progress)])
    table = Table("Recognition: TU-Berlin, three folds")
    for fold, stored in enumerate(_refitted_vectors(pictures, folds, progress)):
        (gabor, full), train = (vectors.astype(np.float32) for vectors in stored), folds != fold
        accuracies = _alone(gabor, full, labels, train) | _joined(neural, full, labels, train)
        for name, accuracy in accuracies.items():
            table.rows.setdefault(name, {})[f"fold {fold}"] = accuracy
        progress("classifying", fold + 1, len(_FOLDS))
    for row in table.rows.values():
        row["mean"] = float(np.mean(list(row.values())))
    return [table]


def guo_search(data: Path, progress: Progress) -> list[Table]:
    """Photo search through edge maps, with the shipped bundle."""
    split, guo = Sketchy(data, "test"), Guo(Parts(), Guo.default_bundle(Settings(), progress))
    measures = split.measures(split.scores(guo, split.sketches, progress))
    return [Table("Edge maps: Sketchy test", {guo.name: measures})]


def guo_speed(data: Path, progress: Progress) -> list[Table]:
    """CPU time to encode one picture, beside the int8 SigLIP pass."""
    split, guo = Sketchy(data, "dev", _TIMED), Guo(Parts(), Guo.default_bundle(Settings(), progress))
    encoders = {each.name: each.encode for each in (default_meaning(progress), guo)}
    return [
        Table(f"Encoding a {name}", timed(encoders, [[picture] for picture in pictures], progress))
        for name, pictures in {"sketch": split.sketches, "photo": split.photos}.items()
    ]


def _refitted_vectors(pictures: _Sketches, folds: Integers, progress: Progress) -> list[list[np.ndarray]]:
    """For each fold, every picture's vector from Gabor descriptors alone, then in full, as stored."""
    models = []
    for fold in _FOLDS:
        sample = sample_descriptors(pictures.subset(folds != fold), progress)
        models += [fit(_GABOR_ONLY, sample), fit(_FULL, sample)]
    vectors: list[list[np.ndarray]] = [[] for _ in models]
    for picture in watched(pictures, "encoding", progress):
        descriptors = _descriptors(picture)
        for rows, model in zip(vectors, models, strict=True):
            rows.append(model.encode(descriptors).astype(np.float16))
    return [[np.stack(rows) for rows in vectors[2 * fold : 2 * fold + 2]] for fold in _FOLDS]


def _alone(gabor: Floats, full: Floats, labels: Integers, train: Mask) -> dict[str, float]:
    return {
        "Gabor + BoW": _regression_accuracy(standardise(gabor, train), labels, train),
        "all levels with residues": _regression_accuracy(standardise(full, train), labels, train),
        "the same, chi-squared SVM": _svm_accuracy(full, labels, train),
    }


def _joined(neural: Floats, full: Floats, labels: Integers, train: Mask) -> dict[str, float]:
    neural, full = standardise(neural, train), standardise(full, train)
    return {
        "SigLIP": _regression_accuracy(neural, labels, train),
        "SigLIP joined to all levels with residues": _regression_accuracy(join(neural, full), labels, train),
    }


def _regression_accuracy(vectors: Floats, labels: Integers, train: Mask) -> float:
    return float(
        np.mean(logistic_regression(vectors[train], labels[train], vectors[~train]) == labels[~train])
    )


def _svm_accuracy(vectors: Floats, labels: Integers, train: Mask) -> float:
    return float(np.mean(chi_squared_svm(vectors[train], labels[train], vectors[~train]) == labels[~train]))


def _columns(rows: Sequence[Row]) -> tuple[_Sketches, Integers, Integers]:
    labels = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    return _Sketches([row["image"] for row in rows]), labels, np.array([row["fold"] for row in rows])


def _descriptors(picture: Picture) -> Floats:
    return low_level_representation(drawing_of(picture, Parts()))
