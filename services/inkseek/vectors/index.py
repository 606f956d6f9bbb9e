"""What a vector index provides. It is derived data: the catalog can always rebuild it."""

from typing import Protocol

from inkseek.arrays import Floats, Integers


class VectorIndex(Protocol):
    """One representation's vectors under inner product. A key's vector never changes."""

    def position(self) -> int:
        """The last sequence number given to `advance`; zero if the index is new or was lost."""

    def advance(self, sequence: int) -> None:
        """Note that every change up to `sequence` has been applied."""

    def add(self, keys: Integers, vectors: Floats) -> None:
        """Adding a key again changes nothing."""

    def remove(self, keys: Integers) -> None: ...

    def search(self, probe: Floats, count: int, allowed: Integers | None) -> Integers:
        """The `count` best keys for each row of the probe, in no order and without repeats."""


class Indexes(Protocol):
    def open(self, version: int, fingerprint: str) -> VectorIndex: ...

    def drop(self, version: int) -> None:
        """Free the indexes of a version that will not be searched again."""
