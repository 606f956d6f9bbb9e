"""What every representation provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from inkseek.arrays import Floats
from inkseek.engine.parts import Parts
from inkseek.inference.bundle import SHIPPED, Bundle
from inkseek.preprocess.service import Kind, Picture
from inkseek.progress import Progress
from inkseek.settings import Settings


@dataclass(frozen=True)
class Query:
    """A picture, words, or both, put to a collection of kind `target`."""

    target: Kind
    picture: Picture | None = None
    text: str = ""


class Representation(ABC):
    """Turns pictures into vectors, and scores those vectors against a query. Safe across threads."""

    name: ClassVar[str]
    kinds: ClassVar[frozenset[Kind]]
    """The collections that can use it."""
    revision: ClassVar[int] = 1
    """Part of the fingerprint. Raise it when `encode` changes for the same bundle."""
    shipped: ClassVar[str | None] = None
    """Its folder under `bundles/`, where it comes with weights."""

    def __init__(self, parts: Parts, bundle: Bundle | None = None) -> None:
        self.parts = parts
        self._bundle = bundle

    @property
    def bundle(self) -> Bundle:
        assert self._bundle is not None
        return self._bundle

    @classmethod
    def default_bundle(cls, settings: Settings, progress: Progress) -> Bundle | None:
        return Bundle(SHIPPED / cls.shipped) if cls.shipped else None

    @abstractmethod
    def encode(self, pictures: Sequence[Picture]) -> Floats:
        """One row for each picture, whatever else is in the batch. Rows are stored as float16."""

    def probe(self, query: Query) -> Floats | None:
        """One or more rows for `score`, or None if this representation cannot read the query."""
        return None if query.picture is None else self.encode([query.picture])

    def score(self, probe: Floats, vectors: Floats) -> Floats:
        """How close each vector is; higher is closer. By default, its best product with a probe row."""
        return (probe @ vectors.T).max(axis=0)

    def coarse(self, vectors: Floats) -> Floats:
        """What the vector index holds. Inner products with `coarse_probe` must roughly follow `score`."""
        return vectors

    def coarse_probe(self, probe: Floats) -> Floats:
        return probe
