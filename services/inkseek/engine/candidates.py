"""The items that a query is ranked against, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from inkseek.arrays import Floats, Integers
from inkseek.catalog.records import Changes, Halves, Rows

UNLABELLED = -1


@dataclass(frozen=True)
class Candidates:
    keys: Integers
    labels: Integers
    """Positions in `label_names`, or UNLABELLED."""
    label_names: Sequence[str]
    vectors: Sequence[Floats]
    """A matrix for each representation."""
    eligible: NDArray[np.bool_]
    """False for a row that was deleted, or that a filter leaves out."""
    complete: bool = True
    """False where a vector index chose them, and more items would pass."""

    @classmethod
    def of(cls, rows: Rows) -> "Candidates":
        table = Table()
        table.apply(Changes(rows.keys, rows))
        return table.candidates

    def only(self, allowed: Integers) -> "Candidates":
        return replace(self, eligible=self.eligible & np.isin(self.keys, allowed))


class Table:
    """Candidates that follow the catalog's changes. It only appends, so what a reader holds never changes."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._codes = {"": UNLABELLED}
        self._buffers: list[Floats] = []
        nothing = np.empty(0, np.int64)
        self.candidates = Candidates(nothing, nothing, self._names, [], np.empty(0, bool))

    def apply(self, changes: Changes) -> None:
        old, rows = self.candidates, changes.rows
        old = replace(old, eligible=old.eligible & ~np.isin(old.keys, changes.touched))
        if not len(rows.keys):
            self.candidates = old
            return
        if not self._buffers or len(old.keys) + len(rows.keys) > len(self._buffers[0]):
            old = self._move(old, rows)
        start, end = len(old.keys), len(old.keys) + len(rows.keys)
        for buffer, matrix in zip(self._buffers, rows.vectors, strict=True):
            buffer[start:end] = _widened(matrix)
        self.candidates = Candidates(
            np.concatenate([old.keys, rows.keys]),
            np.concatenate([old.labels, [self._code(label) for label in rows.labels]]),
            self._names,
            [buffer[:end] for buffer in self._buffers],
            np.concatenate([old.eligible, np.ones(len(rows.keys), bool)]),
        )

    def _move(self, old: Candidates, rows: Rows) -> Candidates:
        """Copy the live rows to new buffers, with room to grow."""
        live = np.flatnonzero(old.eligible)
        capacity = 2 * len(live) + len(rows.keys)
        self._buffers = [np.empty((capacity, matrix.shape[1]), np.float32) for matrix in rows.vectors]
        for buffer, matrix in zip(self._buffers, old.vectors, strict=False):
            buffer[: len(live)] = matrix[live]
        return replace(old, keys=old.keys[live], labels=old.labels[live], eligible=old.eligible[live])

    def _code(self, label: str) -> int:
        if label not in self._codes:
            self._codes[label] = len(self._names)
            self._names.append(label)
        return self._codes[label]


def _widened(halves: Halves) -> Floats:
    """OpenCV does this several times faster than numpy."""
    return np.asarray(cv2.multiply(halves, 1.0, dtype=cv2.CV_32F), np.float32)
