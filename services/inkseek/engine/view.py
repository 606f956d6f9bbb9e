"""One version of one collection, ready to search."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkseek.arrays import Floats, Integers
from inkseek.catalog.catalog import Catalog
from inkseek.catalog.filters import Filter
from inkseek.catalog.records import Collection, Version
from inkseek.engine.candidates import Candidates, Table
from inkseek.engine.representations.base import Representation
from inkseek.vectors.index import Indexes


class View:
    """A small collection is held whole in memory. In a large one, vector indexes propose candidates.

    Either way it catches up with the catalog before it answers, so a search sees every acknowledged write.
    """

    def __init__(
        self,
        catalog: Catalog,
        indexes: Indexes,
        version: Version,
        representations: Sequence[Representation],
        exact_limit: int,
    ) -> None:
        self.version = version
        self.representations = representations
        self._catalog = catalog
        self._exact_limit = exact_limit
        self._indexes = [indexes.open(version.id, fingerprint) for fingerprint in version.fingerprints]
        self._table, self._table_position = Table(), 0
        self._following = threading.Lock()

    def whole(self, collection: Collection) -> Candidates | None:
        """Every item, unless there are too many."""
        if collection.item_count > self._exact_limit:
            return None
        with self._following:
            if self._table_position < collection.sequence:
                for changes in self._catalog.vectors.changes(collection, self.version, self._table_position):
                    self._table.apply(changes)
                self._table_position = collection.sequence
            return self._table.candidates

    def matching(self, collection: Collection, where: Filter) -> Candidates:
        """Exactly the items that pass a selective filter."""
        return self._fetch(self._catalog.items.keys(collection, where))

    def candidates(
        self, collection: Collection, probes: Sequence[Floats | None], where: Filter | None, count: int
    ) -> Candidates:
        """Items that pass the filter, among them the `count` best by each probe."""
        allowed = None if where is None else self._catalog.items.keys(collection, where)
        if whole := self.whole(collection):
            return whole if allowed is None else whole.only(allowed)
        if allowed is not None and len(allowed) <= count:
            return self._fetch(allowed)
        self.warm(collection)
        proposed = [
            index.search(representation.coarse_probe(probe), max(count, representation.candidates), allowed)
            for index, representation, probe in zip(self._indexes, self.representations, probes, strict=True)
            if probe is not None
        ]
        return replace(self._fetch(np.unique(np.concatenate(proposed))), complete=False)

    def warm(self, collection: Collection) -> None:
        """Catch up with the catalog now."""
        if self.whole(collection):
            return
        with self._following:
            self._table, self._table_position = Table(), 0
            position = min(index.position() for index in self._indexes)
            if position >= collection.sequence:
                return
            for changes in self._catalog.vectors.changes(collection, self.version, position):
                rows = changes.rows
                for index, representation, matrix in zip(
                    self._indexes, self.representations, rows.vectors, strict=True
                ):
                    index.remove(np.setdiff1d(changes.touched, rows.keys))
                    if len(matrix):
                        index.add(rows.keys, representation.coarse(matrix.astype(np.float32)))
            for index in self._indexes:
                index.advance(collection.sequence)

    def _fetch(self, keys: Integers) -> Candidates:
        return Candidates.of(self._catalog.vectors.rows(self.version, keys))
