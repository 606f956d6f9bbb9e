"""Naming what a drawing shows: the recognition of a `sketches` collection, on TU-Berlin."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from inkseek.arrays import Floats, Integers
from inkseek.engine.confidence import judge
from inkseek.engine.labels import leave_one_out
from inkseek.engine.parts import Parts
from inkseek.engine.representations.meaning import Meaning, square
from inkseek.evaluation.metrics import calibration_error
from inkseek.evaluation.report import Table
from inkseek.jobs.datasets import read_rows
from inkseek.jobs.training.priors import sketch_constants
from inkseek.preprocess.service import Kind
from inkseek.progress import Progress
from inkseek.settings import read_settings

_FEW = 5


def tuberlin(data: Path, progress: Progress) -> list[Table]:
    """The shipped whitening has seen these sketches, so it is fitted again without the fold under test."""
    rows, parts = read_rows(data, "tuberlin"), Parts()
    meaning = Meaning(parts, Meaning.default_bundle(read_settings(), progress))
    embeddings = []
    for row in rows:
        embeddings.append(meaning.embedder.image(square(parts.preprocess.read(row["image"], Kind.SKETCHES))))
        progress("Encoding", len(embeddings), len(rows))
    raw, folds = np.stack(embeddings), np.array([row["fold"] for row in rows])
    labels = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    figures: dict[str, list[list[float]]] = {}
    for fold in np.unique(folds):
        known, asked = np.flatnonzero(folds != fold), folds == fold
        vectors = replace(meaning.priors, **sketch_constants(raw[known], labels[known])).sketch(raw)
        few = np.concatenate([known[labels[known] == label][:_FEW] for label in np.unique(labels)])
        for name, examples in {"two folds": known, f"{_FEW} of each class": few}.items():
            measured = _recognise(meaning, vectors[examples], labels[examples], vectors[asked], labels[asked])
            figures.setdefault(name, []).append(measured)
    columns = ("top-1", "top five", "calibration error")
    means = {name: dict(zip(columns, np.mean(each, axis=0), strict=True)) for name, each in figures.items()}
    return [Table("TU-Berlin, mean of three folds, by the examples in the collection", means)]


def _recognise(
    meaning: Meaning, vectors: Floats, labels: Integers, probes: Floats, truths: Integers
) -> list[float]:
    calibration = leave_one_out(meaning, vectors, labels)
    verdicts = [judge(scores, labels, calibration, 5) for scores in meaning.score_each(probes, vectors)]
    right = np.stack([verdict.labels for verdict in verdicts]) == truths[:, None]
    confidences = [verdict.confidences[0] for verdict in verdicts]
    return [right[:, 0].mean(), right.any(axis=1).mean(), calibration_error(confidences, right[:, 0])]
