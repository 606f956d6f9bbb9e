"""Bag of words with a kernel codebook (section V-C)."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkseek.arrays import Floats

_KMEANS_ROUNDS = 10
_FAINTEST_EXPONENT = -40
"""Lower weights change no sum, but their products are denormal, which is very slow."""


@dataclass(frozen=True)
class KernelCodebook:
    words: Floats
    """T, one word to a row."""
    bandwidth: float
    """2 sigma^2."""
    squared: bool = True
    """Whether distances are squared, as in a Gaussian. Equation 11 prints them without the square."""

    def encode(self, vectors: Floats) -> Floats:
        """Equations 10 and 11: each row's weights on the words, which sum to one."""
        # (|x|^2 - |x - t|^2) / bandwidth. The first term is the same for every word, so it cancels.
        exponents = np.column_stack([vectors, np.ones(len(vectors), np.float32)]) @ self._affine
        if not self.squared:
            squares = (vectors * vectors).sum(axis=1, keepdims=True) - exponents * self.bandwidth
            exponents = np.sqrt(squares.clip(0)) / -self.bandwidth
        exponents -= exponents.max(axis=1, keepdims=True)
        codes = np.asarray(cv2.exp(exponents.clip(_FAINTEST_EXPONENT, 0, out=exponents), exponents))
        codes *= 1 / (codes @ np.ones(len(self.words), np.float32))[:, None]
        return codes

    def residues(self, vectors: Floats, codes: Floats) -> Floats:
        """e = x - Tv."""
        return np.asarray(vectors - codes @ self.words)

    @cached_property
    def _affine(self) -> Floats:
        return np.asarray(
            np.vstack([2 * self.words.T, -(self.words * self.words).sum(axis=1)]) / self.bandwidth, np.float32
        )


def kmeans(vectors: Floats, count: int) -> tuple[Floats, float]:
    """`count` centres, and the mean squared distance from a vector to its nearest."""
    import faiss

    clustering = faiss.Kmeans(vectors.shape[1], count, niter=_KMEANS_ROUNDS, min_points_per_centroid=1)
    error = clustering.train(vectors)
    sampled = min(len(vectors), count * clustering.cp.max_points_per_centroid)
    return np.asarray(clustering.centroids), float(error) / sampled


def train_codebook(vectors: Floats, size: int, width: float, squared: bool = True) -> KernelCodebook:
    """`width` is 2 sigma^2 as a share of the typical distance to the nearest word, so it has no unit."""
    words, error = kmeans(vectors, size)
    # Where few vectors differ, the words fit them exactly.
    error = max(error, 0.01 * float(vectors.var(axis=0).sum()), 1e-6)
    return KernelCodebook(words, width * (error if squared else error**0.5), squared)
