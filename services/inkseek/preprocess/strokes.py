"""The one rasteriser for pen strokes."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from inkseek import limits
from inkseek.arrays import Ink
from inkseek.errors import InvalidArgument

DRAWING_SIDE = 256
PEN_WIDTH = 3
_LONGEST_CANVAS = 1024
_MARGIN = 16
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Strokes:
    """Polylines of (x, y) points, y downwards, in any unit."""

    lines: Sequence[ArrayLike]
    canvas: tuple[float, float] | None = None
    """Width and height of the surface drawn on, where positions on it mean something."""


def rasterise(strokes: Strokes, pen_width: int = PEN_WIDTH) -> Ink:
    """Draw at a scale that gives the drawing DRAWING_SIDE pixels, however large it was drawn.

    The canvas is kept around it, unless the drawing is too small to be a layout.
    """
    lines = checked_lines(strokes.lines)
    points = np.concatenate(lines)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = DRAWING_SIDE / max((high - low).max(), 1e-6)
    origin, far = low - _MARGIN / scale, high + _MARGIN / scale
    if strokes.canvas is not None:
        corner, opposite = np.minimum(low, 0), np.maximum(high, strokes.canvas)
        if (opposite - corner).max() * scale <= _LONGEST_CANVAS:
            origin, far = corner, opposite
    width, height = np.round((far - origin) * scale).astype(int) + 1
    ink = np.zeros((height, width), np.uint8)
    # Repeating the first point makes a tap leave a dot.
    paths = [(np.vstack([line[:1], line]) - origin) * scale * 2**_SUBPIXEL_BITS for line in lines]
    fixed_point = [path.round().astype(np.int32) for path in paths]
    cv2.polylines(ink, fixed_point, False, 255, pen_width - 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    return ink


def check_stroke_count(count: int) -> None:
    if count > limits.STROKES:
        raise InvalidArgument("TOO_MANY_STROKES", f"{count:,} strokes; the limit is {limits.STROKES:,}")


def checked_lines(lines: Sequence[ArrayLike]) -> list[NDArray[np.float64]]:
    check_stroke_count(len(lines))
    arrays = [array for line in lines if (array := np.asarray(line, np.float64).reshape(-1, 2)).size]
    if not arrays:
        raise InvalidArgument("BLANK_DRAWING", "the drawing is blank: it has no stroke with a point")
    if (count := sum(map(len, arrays))) > limits.STROKE_POINTS:
        raise InvalidArgument("TOO_MANY_STROKES", f"{count:,} points; the limit is {limits.STROKE_POINTS:,}")
    if not all((np.abs(array) < 1e9).all() for array in arrays):
        raise InvalidArgument("INVALID_STROKES", "stroke coordinates must be finite and below a billion")
    return arrays
