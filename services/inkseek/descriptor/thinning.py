"""Morphological thinning, which gives every stroke the same width (section IV)."""

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

# Filtering with this packs a pixel's neighbours into a byte, anticlockwise from the east.
_NEIGHBOUR_BITS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)


def _survivors(turn: int) -> NDArray[np.uint8]:
    """For each neighbourhood, whether its centre outlasts a pass that peels one side of the strokes."""
    x = np.array([np.arange(256) >> (bit + turn) % 8 & 1 for bit in range(9)], bool)
    sides, corners, next_sides = x[0:8:2], x[1:8:2], x[2:9:2]
    keeps_connected = (~sides & (corners | next_sides)).sum(axis=0) == 1
    neighbours = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    sheltered = (x[1] | x[2] | ~x[7]) & x[0]
    return (~(keeps_connected & np.isin(neighbours, (2, 3)) & ~sheltered)).astype(np.uint8)


_PASSES = (_survivors(0), _survivors(4))


def thin(strokes: Mask) -> Mask:
    """Peel strokes to one pixel, keeping their ends and connections (Guo and Hall's two-pass rule)."""
    skeleton = strokes.astype(np.uint8)
    remaining = None
    while remaining != (remaining := cv2.countNonZero(skeleton)):
        for survivors in _PASSES:
            neighbourhoods = cv2.filter2D(skeleton, -1, _NEIGHBOUR_BITS, borderType=cv2.BORDER_CONSTANT)
            skeleton &= np.asarray(cv2.LUT(neighbourhoods, survivors), np.uint8)
    return skeleton.astype(bool)
