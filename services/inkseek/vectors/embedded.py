"""The vector index in process, on faiss."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from inkseek.arrays import Floats, Integers
from inkseek.vectors.index import ChangesAfter


class FaissIndexes:
    """Each index lives in memory, for as long as its opener keeps it."""

    def open(self, version: int, fingerprint: str) -> "FaissIndex":
        return FaissIndex()

    def versions(self) -> set[int]:
        return set()

    def drop(self, version: int) -> None:
        pass

    def close(self) -> None:
        pass


class FaissIndex:
    """A scan of float16 vectors, so a filter costs no recall."""

    def __init__(self) -> None:
        self._index: Any = None
        self._keys: set[int] = set()
        self._position = 0
        self._turn = threading.Condition()
        self._searches = 0

    def position(self) -> int:
        return self._position

    def advance(self, sequence: int, changes_after: ChangesAfter) -> None:
        if self._position < sequence:
            for batch in changes_after(self._position):
                self._remove(batch.removed)
                self._add(batch.keys, batch.vectors)
            self._position = sequence

    def search(self, probe: Floats, count: int, allowed: Integers | None) -> Integers:
        import faiss

        if self._index is None:
            return np.empty(0, np.int64)
        parameters: Any = faiss.SearchParameters()
        # The parameters do not keep their selector alive.
        parameters.sel = _selector = None if allowed is None else faiss.IDSelectorBatch(allowed)
        with self._shared():
            _, keys = self._index.search(probe, count, params=parameters)
        return np.unique(keys[keys >= 0])

    def clear(self) -> None:
        self._position = 0
        self._remove(np.fromiter(self._keys, np.int64))

    def _add(self, keys: Integers, vectors: Floats) -> None:
        import faiss

        with self._alone():
            if new := [row for row, key in enumerate(keys.tolist()) if key not in self._keys]:
                if self._index is None:
                    halves = faiss.ScalarQuantizer.QT_fp16
                    flat = faiss.IndexScalarQuantizer(vectors.shape[1], halves, faiss.METRIC_INNER_PRODUCT)
                    self._index = faiss.IndexIDMap(flat)
                self._index.add_with_ids(vectors[new], keys[new])
                self._keys.update(keys.tolist())

    def _remove(self, keys: Integers) -> None:
        with self._alone():
            if held := self._keys.intersection(keys.tolist()):
                self._index.remove_ids(np.fromiter(held, np.int64))
                self._keys -= held

    @contextmanager
    def _shared(self) -> Iterator[None]:
        """faiss allows many searches at once, but none during a write."""
        with self._turn:
            self._searches += 1
        try:
            yield
        finally:
            with self._turn:
                self._searches -= 1
                self._turn.notify_all()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._turn:
            self._turn.wait_for(lambda: not self._searches)
            yield
