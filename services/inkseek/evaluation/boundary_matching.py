"""The Berkeley benchmark's protocol: thin the detected boundaries, then match their pixels one to one."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree
from skimage.morphology import thin

from inkseek.arrays import Integers
from inkseek.evaluation.metrics import Mask

TOLERANCE = 0.0075
"""How far apart matched pixels may lie, as a share of the diagonal."""
_UNMATCHED = 100
"""What leaving a pixel out costs, in tolerances. It is high, so that the number matched comes first."""
_THRESHOLD_STEP = 1.1


def correspond(found: Integers, drawn: Integers, reach: float) -> Integers:
    """The rows of `found` that get a partner among the points `drawn`, in the cheapest one-to-one match."""
    pairs = KDTree(drawn).sparse_distance_matrix(KDTree(found), reach, output_type="ndarray")
    if not len(pairs):
        return np.empty(0, np.int64)
    with_partner, rows = np.unique(pairs["i"], return_inverse=True)
    each = np.arange(len(with_partner))
    # Every drawn point also gets a column of its own, which stands for staying unmatched.
    costs = np.r_[1 + np.rint(pairs["v"] * 10), np.full(len(each), np.rint(_UNMATCHED * reach * 10))]
    graph = csr_array((costs, (np.r_[rows, each], np.r_[pairs["j"], len(found) + each])))
    partners = min_weight_full_bipartite_matching(graph)[1]
    return partners[partners < len(found)]


def boundary_counts(detected: Mask, drawn: Sequence[Mask]) -> Integers:
    """Detected pixels that match anyone's, all detected, drawn pixels that are matched, and all drawn."""
    found = np.argwhere(thin(detected))
    reach = TOLERANCE * float(np.hypot(*detected.shape))
    matches = np.concatenate([correspond(found, np.argwhere(each), reach) for each in drawn])
    return np.array([len(np.unique(matches)), len(found), len(matches), np.count_nonzero(drawn)])


def optimal_dataset_scale(counts_at: Callable[[float], Integers], start: float) -> dict[str, float]:
    """ODS: the best F-measure that one threshold gives over a whole set, from its summed `boundary_counts`.

    Matching is slow and F has one peak, so this climbs from `start` rather than trying every threshold.
    """

    @cache
    def measures(steps: int) -> dict[str, float]:
        threshold = start * _THRESHOLD_STEP**steps
        correct, found, recalled, drawn = counts_at(threshold).tolist()
        precision, recall = correct / max(found, 1), recalled / drawn
        f_measure = 2 * precision * recall / (precision + recall or 1)
        return {"ODS": f_measure, "precision": precision, "recall": recall, "threshold": threshold}

    at = 0
    while (best := max((at, at - 1, at + 1), key=lambda steps: measures(steps)["ODS"])) != at:
        at = best
    return measures(at)
