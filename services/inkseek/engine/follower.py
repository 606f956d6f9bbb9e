"""A vector index that follows the catalog's changes."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, Future, wait

import numpy as np

from inkseek import limits
from inkseek.arrays import Floats, Integers, best_first
from inkseek.catalog.catalog import Catalog
from inkseek.catalog.records import Collection, Rows, Version
from inkseek.context import current_request
from inkseek.engine.representations.base import Representation
from inkseek.errors import Unavailable
from inkseek.vectors.index import Batch, Indexes

_log = logging.getLogger(__name__)
_PATIENCE_SECONDS = 10
_SCANNED_AT_ONCE = 4_000
_LONGEST_LAG = 1_000
"""How many changed items a search takes along, rather than wait for the index."""


class Follower:
    """The index may lag. A search adds the items that changed since its position, so it misses no write."""

    def __init__(
        self,
        catalog: Catalog,
        indexes: Indexes,
        version: Version,
        representation: Representation,
        background: Executor,
    ) -> None:
        """`version` has only the representation's own encoding."""
        self._catalog = catalog
        self._index = indexes.open(version.id, *version.fingerprints)
        self._version = version
        self._representation = representation
        self._background = background
        self._advancing = threading.Lock()
        self._errand: Future[None] | None = None

    def propose(
        self, collection: Collection, probe: Floats, count: int, allowed: Integers | None
    ) -> Integers:
        """Allowed keys, among them the `count` best. Some may belong to deleted items."""
        lag = self._lag(collection)
        if lag is None:
            self._wait_for(collection)
            lag = np.empty(0, np.int64)
        elif len(lag):
            self._in_background(collection)
        # Any of the changed items may be a deleted one that still takes a place in the index.
        count = max(count + len(lag), self._representation.candidates)
        probe = self._representation.coarse_probe(probe)
        found = self._index.search(probe, count, allowed)
        if allowed is None:
            return np.concatenate([found, lag])
        # An approximate index looks only near the probe, where a filter may pass too little.
        if len(found) < min(count, len(allowed), limits.SEARCH_DEPTH):
            return self._scan(probe, count, allowed)
        return np.concatenate([found, lag[np.isin(lag, allowed)]])

    def catch_up(self, collection: Collection) -> None:
        def changes_after(position: int) -> Iterator[Batch]:
            for changes in self._catalog.vectors.changes(collection, self._version, position):
                rows = changes.rows
                yield Batch(np.setdiff1d(changes.touched, rows.keys), rows.keys, self._coarse(rows))

        with self._advancing:
            if self._index.position() > self._catalog.collections.sequence(collection):
                _log.warning("the catalog is older than the index of %r; rebuilding it", collection.name)
                self._index.clear()
            self._index.advance(collection.sequence, changes_after)

    def _scan(self, probe: Floats, count: int, allowed: Integers) -> Integers:
        """The best keys by their stored vectors, in bounded memory."""
        keys, scores = [allowed[:0]], [np.empty(0, np.float32)]
        for start in range(0, len(allowed), _SCANNED_AT_ONCE):
            rows = self._catalog.vectors.rows(self._version, allowed[start : start + _SCANNED_AT_ONCE])
            if len(rows.keys):
                keys.append(rows.keys)
                scores.append((probe @ self._coarse(rows).T).max(axis=0))
        return np.concatenate(keys)[best_first(np.concatenate(scores), count)]

    def _coarse(self, rows: Rows) -> Floats:
        return self._representation.coarse(rows.vectors[0].astype(np.float32))

    def _in_background(self, collection: Collection) -> Future[None]:
        if self._errand is None or self._errand.done():
            self._errand = self._background.submit(self.catch_up, collection)
            self._errand.add_done_callback(log_failure)
        return self._errand

    def _wait_for(self, collection: Collection) -> None:
        """A rebuild can take minutes. A command waits for it, but a server must keep its threads."""
        if current_request() and not wait([self._in_background(collection)], _PATIENCE_SECONDS).done:
            raise Unavailable(
                "INDEX_CATCHING_UP", f"the index of {collection.name!r} is being built; try again shortly"
            )
        # The errand may have failed, or have set out for an earlier state.
        self.catch_up(collection)

    def _lag(self, collection: Collection) -> Integers | None:
        """The keys that changed since the index's position, or None if it must catch up first."""
        position = self._index.position()
        if position == collection.sequence:
            return np.empty(0, np.int64)
        if not position or position > self._catalog.collections.sequence(collection):
            return None
        keys = self._catalog.vectors.changed_keys(collection, position, _LONGEST_LAG + 1)
        return keys if len(keys) <= _LONGEST_LAG else None


def log_failure(errand: Future[None]) -> None:
    """Work in the background is tried again when it is next needed."""
    if not errand.cancelled() and (error := errand.exception()):
        _log.warning("upkeep of the vector index failed: %s", error)
