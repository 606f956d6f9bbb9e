"""One version of one collection, ready to search."""

import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from inkseek.arrays import Floats, Integers
from inkseek.catalog.catalog import Catalog
from inkseek.catalog.filters import Filter
from inkseek.catalog.records import Collection, Version
from inkseek.engine.candidates import Candidates, Table
from inkseek.engine.follower import Follower
from inkseek.engine.representations.base import Representation
from inkseek.telemetry.stages import stage
from inkseek.vectors.index import Indexes


class View:
    """A small collection is held whole in memory. In a large one, vector indexes propose candidates.

    Either way it reads the catalog's changes before it answers, so a search sees every acknowledged write.
    """

    def __init__(
        self,
        catalog: Catalog,
        indexes: Indexes,
        version: Version,
        representations: Sequence[Representation],
        exact_limit: int,
        background: Executor,
    ) -> None:
        self.version = version
        self.representations = representations
        self._catalog = catalog
        self._exact_limit = exact_limit
        self._followers = [
            Follower(catalog, indexes, Version(version.id, (encoding,)), representation, background)
            for encoding, representation in zip(version.encodings, representations, strict=True)
        ]
        self._table, self._table_position = Table(), 0
        self._following = threading.Lock()

    def whole(self, collection: Collection) -> Candidates | None:
        """Every item, unless there are too many."""
        with self._following:
            if collection.item_count > self._exact_limit:
                if self._table_position:
                    self._table, self._table_position = Table(), 0
                return None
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
        with stage("catalog"):
            allowed = None if where is None else self._catalog.items.keys(collection, where)
            whole = self.whole(collection)
        if whole:
            return whole if allowed is None else whole.only(allowed)
        # An approximate index is at its worst under a narrow filter.
        if allowed is not None and len(allowed) <= max(count, 4 * self.representations[0].candidates):
            return self._fetch(allowed)
        with stage("index"):
            proposed = [
                follower.propose(collection, probe, count, allowed)
                for follower, probe in zip(self._followers, probes, strict=True)
                if probe is not None
            ]
        return replace(self._fetch(np.unique(np.concatenate(proposed))), complete=False)

    def warm(self, collection: Collection) -> None:
        """Catch up with the catalog now."""
        if not self.whole(collection):
            for follower in self._followers:
                follower.catch_up(collection)

    def _fetch(self, keys: Integers) -> Candidates:
        with stage("vectors"):
            return Candidates.of(self._catalog.vectors.rows(self.version, keys))
