"""The final hierarchical representation (section V-C)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from inkseek.arrays import Floats, unit
from inkseek.descriptor.autoencoder import LAMBDA, Layer
from inkseek.descriptor.codebook import KernelCodebook

_BLOCK = 160
"""Points encoded at a time, so that their codes stay in the cache."""


@dataclass(frozen=True)
class Recipe:
    """What the paper varies or leaves open. docs/guo.md measures the alternatives."""

    layers: int = 2
    sparsity: float = LAMBDA
    axes: int = 80
    words: int = 1_500
    widths: tuple[float, ...] = (0.5, 0.2)
    """One for each codebook: see `train_codebook`."""
    squared: bool = True
    pooling: Literal["average", "max"] = "max"


@dataclass(frozen=True)
class Hierarchy:
    """Everything that is learnt. A part that is not trained yet is empty."""

    recipe: Recipe
    encoders: tuple[Layer, ...] = ()
    axes: Floats | None = None
    """Columns that span the space in which codebooks measure distance."""
    codebooks: tuple[KernelCodebook, ...] = ()

    def levels(self, descriptors: Floats) -> list[Floats]:
        """d, y(1) and y(2), for each point."""
        levels = [descriptors]
        for encoder in self.encoders:
            levels.append(encoder(levels[-1]))
        return levels

    def raw_representation(self, descriptors: Floats) -> Floats:
        """Equations 8 and 9."""
        return np.hstack(self.levels(descriptors))

    def encode(self, descriptors: Floats) -> Floats:
        """One image's pooled codes, then those of their residues, as square roots of unit length in all.

        An image without a descriptor gives zeros.
        """
        assert self.axes is not None
        pooled = np.zeros((len(self.codebooks), len(self.codebooks[0].words)), np.float32)
        # A sum serves as the average, since lengths are normalised below.
        pool = np.maximum if self.recipe.pooling == "max" else np.add
        for start in range(0, len(descriptors), _BLOCK):
            vectors = self.raw_representation(descriptors[start : start + _BLOCK]) @ self.axes
            for histogram, codebook in zip(pooled, self.codebooks, strict=True):
                codes = codebook.encode(vectors)
                pool(histogram, pool.reduce(codes), out=histogram)
                if codebook is not self.codebooks[-1]:
                    vectors = codebook.residues(vectors, codes)
        return unit(unit(np.sqrt(pooled)).ravel())

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {} if self.axes is None else {"axes": self.axes}
        for n, encoder in enumerate(self.encoders):
            arrays |= {f"weights{n}": encoder.weights, f"bias{n}": encoder.bias}
        for n, codebook in enumerate(self.codebooks):
            arrays |= {f"words{n}": codebook.words, f"bandwidth{n}": np.array([codebook.bandwidth])}
        return {name: np.ascontiguousarray(values) for name, values in arrays.items()}

    @classmethod
    def from_arrays(cls, recipe: Recipe, arrays: Mapping[str, np.ndarray]) -> Self:
        encoders = (
            Layer(arrays[f"weights{n}"], arrays[f"bias{n}"])
            for n in range(recipe.layers)
            if f"bias{n}" in arrays
        )
        codebooks = (
            KernelCodebook(arrays[f"words{n}"], arrays[f"bandwidth{n}"].item(), recipe.squared)
            for n in range(len(recipe.widths))
            if f"words{n}" in arrays
        )
        return cls(recipe, tuple(encoders), arrays.get("axes"), tuple(codebooks))
