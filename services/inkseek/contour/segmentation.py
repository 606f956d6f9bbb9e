"""Graph-based segmentation (Felzenszwalb and Huttenlocher 2004), which gives saliency its regions."""

import numba
import numpy as np

from inkseek.arrays import Integers

STEPS_PER_UNIT = 64
"""Colour distances are rounded to 16-bit integers, which sort in linear time."""


def segment(image: np.ndarray, scale: float, smallest: int) -> Integers:
    """Number the regions of a (height, width, channels) image from zero.

    A larger `scale` prefers larger regions, and none has fewer than `smallest` pixels.
    """
    first, second, weights = _edges(image)
    order = np.argsort(weights, kind="stable")
    count = image.shape[0] * image.shape[1]
    labels = _merge(first[order], second[order], weights[order], count, scale * STEPS_PER_UNIT, smallest)
    return labels.reshape(image.shape[:2])


@numba.njit(cache=True, nogil=True)
def _edges(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of pixels that touch at a side or a corner, and their colour distance."""
    height, width, channels = image.shape
    first, second = np.empty(4 * height * width, np.int32), np.empty(4 * height * width, np.int32)
    weights = np.empty(4 * height * width, np.uint16)
    count = 0
    for y in range(height):
        for x in range(width):
            for v, u in ((y, x + 1), (y + 1, x - 1), (y + 1, x), (y + 1, x + 1)):
                if v < height and 0 <= u < width:
                    squared = 0.0
                    for channel in range(channels):
                        squared += (image[y, x, channel] - image[v, u, channel]) ** 2
                    first[count], second[count] = y * width + x, v * width + u
                    weights[count] = np.sqrt(squared) * STEPS_PER_UNIT
                    count += 1
    return first[:count], second[:count], weights[:count]


@numba.njit(cache=True, nogil=True)
def _merge(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray, count: int, scale: float, smallest: int
) -> Integers:
    parent, size, tolerance = np.arange(count), np.ones(count, np.int64), np.full(count, scale, np.float64)
    for absorbing_small in (False, True):
        for edge in range(len(weights)):
            a, b = _root(parent, first[edge]), _root(parent, second[edge])
            if a != b and (
                min(size[a], size[b]) < smallest
                if absorbing_small
                else weights[edge] <= min(tolerance[a], tolerance[b])
            ):
                a, b = (a, b) if size[a] >= size[b] else (b, a)
                parent[b] = a
                size[a] += size[b]
                tolerance[a] = weights[edge] + scale / size[a]
    numbers = np.cumsum(parent == np.arange(count)) - 1
    return np.array([numbers[_root(parent, pixel)] for pixel in range(count)])


@numba.njit(cache=True, nogil=True, inline="always")
def _root(parent: Integers, pixel: int) -> int:
    while parent[pixel] != pixel:
        parent[pixel] = parent[parent[pixel]]
        pixel = parent[pixel]
    return pixel
