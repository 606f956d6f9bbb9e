"""Names for the arrays that pass between parts."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.uint8]
"""(height, width, 3) sRGB."""

Ink = NDArray[np.uint8]
"""(height, width): 0 is the ground and 255 is full ink."""

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


def unit(vectors: ArrayLike) -> Floats:
    """Scale along the last axis to length one. A zero vector stays zero."""
    values = np.asarray(vectors, np.float32)
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-12)


def softmax(logits: Floats) -> Floats:
    """Softmax along the last axis."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def best_first(scores: Floats, count: int) -> Integers:
    """Positions of the `count` highest scores. Ties keep their order, so pages never overlap."""
    cut = np.partition(scores, -count)[-count] if 0 < count < len(scores) else -np.inf
    contenders = np.flatnonzero(scores >= cut)
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
