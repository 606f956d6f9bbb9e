"""Precision against recall for Liu and Wang's two levels of features, and for HOG (their figure 7).

`python -m inkseek.evaluation.liu DATA FIGURE` also draws the curves.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from inkseek.arrays import Floats, unit
from inkseek.engine.parts import Parts
from inkseek.engine.representations.liu import Liu
from inkseek.evaluation.glyphs import Hog
from inkseek.evaluation.metrics import Mask, mean_average_precision, ranked, same
from inkseek.evaluation.report import Table
from inkseek.inference.bundle import SHIPPED, Bundle
from inkseek.jobs.datasets import read_rows
from inkseek.jobs.glyph_sets import Glyphs, is_unseen
from inkseek.preprocess.service import Picture
from inkseek.progress import Progress, silent

RECALLS = np.arange(1, 11) / 10


class CharacterLevel(Liu):
    def encode(self, pictures: Sequence[Picture]) -> Floats:
        return unit(self.levels(pictures)[0])


def liu(data: Path, progress: Progress) -> list[Table]:
    """IsOBS's test images search its training images."""
    train, test = (Glyphs.read(read_rows(data, "isobs", split=split)) for split in ("train", "test"))
    parts, bundle = Parts(), Bundle(SHIPPED / "liu")
    methods = {"HOG": Hog(parts), "DCNN-FC1": CharacterLevel(parts, bundle), "DFCN-FC1": Liu(parts, bundle)}
    curves, summary = Table("Precision at each recall"), Table("IsOBS, test against train")
    unseen = np.array([is_unseen(label) for label in test.labels])
    for done, (name, method) in enumerate(methods.items()):
        progress("measuring", done, len(methods))
        hits = ranked(test.vectors(method) @ train.vectors(method).T, same(test.labels, train.labels))
        curves.rows[name] = dict(zip(map(str, RECALLS), precision_at_recalls(hits).tolist(), strict=True))
        summary.rows[name] = {
            "top-1": float(hits[:, 0].mean()),
            "mAP": mean_average_precision(hits),
            "mAP, unseen characters": mean_average_precision(hits[unseen]),
        }
    return [curves, summary]


def precision_at_recalls(hits: Mask) -> Floats:
    """Equation 5 where each query's ranking first reaches each recall, averaged over the queries."""
    precisions = []
    for row in hits[hits.any(axis=1)]:
        ranks = np.flatnonzero(row) + 1
        found = np.ceil(RECALLS * len(ranks) - 1e-9).astype(int)
        precisions.append(found / ranks[found - 1])
    return np.mean(precisions, axis=0)


def draw(curves: Table, path: Path) -> None:
    figure = Figure(figsize=(4.8, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, row in curves.rows.items():
        axes.plot(RECALLS, list(row.values()), marker=".", label=name)
    axes.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1))
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)


if __name__ == "__main__":
    tables = liu(Path(sys.argv[1]), silent)
    draw(tables[0], Path(sys.argv[2]))
    print(*tables, sep="\n")
