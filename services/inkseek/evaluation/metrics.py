"""Retrieval and recognition measures. `scores` and `relevant` are (queries, items)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inkseek.arrays import Floats

Mask = NDArray[np.bool_]


def same(of_queries: ArrayLike, of_items: ArrayLike) -> Mask:
    """Which items share each query's label or id."""
    codes = np.unique(np.concatenate([of_queries, of_items]), return_inverse=True)[1]
    count = np.size(of_queries)
    return codes[:count, None] == codes[None, count:]


def ranked(scores: Floats, relevant: Mask) -> Mask:
    """`relevant` with each row in ranking order. Ties count against the method."""
    return np.take_along_axis(relevant, np.lexsort((relevant, -scores)), axis=1)


def mean_average_precision(hits: Mask) -> float:
    """Over the whole ranking, for the queries that have a relevant item. `hits` comes from `ranked`."""
    rows = [np.flatnonzero(row) + 1 for row in hits]
    return float(np.mean([np.mean(np.arange(1, len(ranks) + 1) / ranks) for ranks in rows if len(ranks)]))


def precision_at(hits: Mask, count: int) -> float:
    return float(hits[:, :count].mean())


def calibration_error(confidence: ArrayLike, correct: ArrayLike, bins: int = 15) -> float:
    """Expected calibration error, over bins of equal width."""
    stated, right = np.asarray(confidence, float), np.asarray(correct, float)
    which = np.minimum(stated * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(which, stated - right)).sum() / len(stated))
