"""The descriptor service."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from inkseek.arrays import Floats, Ink
from inkseek.descriptor.gabor import EXTENT, SIDE, low_level_representation
from inkseek.descriptor.hierarchy import Hierarchy, Recipe

__all__ = ["EXTENT", "SIDE", "WEIGHTS", "Descriptors", "LocalDescriptors", "Weights"]

WEIGHTS = "hierarchy"
"""The name of a bundle's one file."""


class Weights(Hashable, Protocol):
    """What this part needs of a model bundle."""

    @property
    def id(self) -> str: ...

    @property
    def record(self) -> dict[str, Any]: ...

    def arrays(self, name: str) -> dict[str, np.ndarray]: ...


class Descriptors(Protocol):
    def encode(self, bundle: Weights, drawing: Ink) -> Floats:
        """The hierarchical representation of a drawing that spans EXTENT pixels of a square of SIDE."""


class LocalDescriptors:
    def encode(self, bundle: Weights, drawing: Ink) -> Floats:
        return _load(bundle, bundle.id).encode(low_level_representation(drawing))


@lru_cache(maxsize=8)
def _load(bundle: Weights, _id: str) -> Hierarchy:
    """Keyed by id too, since a folder can be given new contents."""
    return Hierarchy.from_arrays(Recipe(**bundle.record["recipe"]), bundle.arrays(WEIGHTS))
