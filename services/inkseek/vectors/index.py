"""What a vector index provides. It is derived data: the catalog can always rebuild it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from inkseek.arrays import Floats, Integers


@dataclass(frozen=True)
class Batch:
    removed: Integers
    keys: Integers
    """To be added. Adding a key again changes nothing."""
    vectors: Floats


ChangesAfter = Callable[[int], Iterable[Batch]]
"""Every change since a sequence number of the catalog."""


class VectorIndex(Protocol):
    """One representation's vectors under inner product. A key's vector never changes."""

    def position(self) -> int:
        """The sequence number up to which searches see every change; zero if it is new or was lost."""

    def advance(self, sequence: int, changes_after: ChangesAfter) -> None:
        """Apply the changes that it lacks, up to `sequence` at least. One thread of a process at a time."""

    def search(self, probe: Floats, count: int, allowed: Integers | None) -> Integers:
        """The `count` best keys for each row of the probe, in no order and without repeats.

        An approximate index may find fewer under a filter.
        """

    def clear(self) -> None: ...


class Indexes(Protocol):
    """The indexes of one catalog."""

    def open(self, version: int, fingerprint: str) -> VectorIndex: ...

    def versions(self) -> set[int]:
        """Those whose indexes outlive their openers."""

    def drop(self, version: int) -> None:
        """Free the indexes of a version that will not be searched again."""

    def close(self) -> None: ...
