"""The global and salient contour maps (Zhang et al. 2016, sections III-A and III-B)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inkseek.arrays import Floats, Ink, Integers

SIDE = 200
ORIENTATIONS = 8
OBJECT_THRESHOLD = 0.5
BACKGROUND_THRESHOLD = 0.3
_SMALL_REGION = 0.2

Mask = NDArray[np.bool_]
Box = tuple[int, int, int, int]
"""(x, y, width, height)."""

FRAME: Box = (0, 0, SIDE, SIDE)


@dataclass(frozen=True)
class Tracing:
    """A picture's contours. Each array is SIDE x SIDE and spans the whole picture, whatever its shape."""

    strength: Floats
    """The probability of a boundary, on lines one pixel wide, and zero off them."""
    orientation: Floats
    """The direction along the boundary, in radians in [0, pi), from the x axis towards y (downwards)."""
    salient: Mask
    """The salient region. It is empty where nothing stands out."""


def resize(image: np.ndarray, side: int = SIDE) -> np.ndarray:
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)


def contour_map(tracing: Tracing, threshold: float = OBJECT_THRESHOLD) -> Mask:
    """Equation 2. At the default threshold it is CM."""
    return tracing.strength > threshold


def quantised_orientation(orientation: Floats, channels: int) -> Integers:
    """Equation 3, with channels centred on the axes so that a level line does not straddle two."""
    return np.rint(orientation / np.pi * channels).astype(np.int64) % channels


def global_contour_map(tracing: Tracing) -> Mask:
    """GCM, equation 4. The background keeps its weaker boundaries, so that clutter counts against a photo."""
    return np.where(tracing.salient, contour_map(tracing), contour_map(tracing, BACKGROUND_THRESHOLD))


def candidate_rectangle(salient: Mask) -> Box:
    """The refined saliency map: one box around the regions that are not small, or else the frame."""
    _, _, stats, _ = cv2.connectedComponentsWithStats(salient.astype(np.uint8))
    regions = stats[1:]
    if not len(regions):
        return FRAME
    areas = regions[:, cv2.CC_STAT_AREA]
    x, y, width, height, _ = regions[areas >= _SMALL_REGION * areas.max()].T
    return int(x.min()), int(y.min()), int((x + width).max() - x.min()), int((y + height).max() - y.min())


def salient_contour_map(tracing: Tracing, rectangle: Box) -> Mask:
    """SCM, equation 5."""
    return contour_map(tracing) & _filled(rectangle)


def trace_sketch(ink: Ink) -> Tracing:
    """A sketch's contours are its strokes' centre lines, and its salient region is their bounding box."""
    cover = resize(ink.astype(np.float32))
    drawn = cover > cover.max() / 5
    depth = cv2.GaussianBlur(cv2.distanceTransform(drawn.astype(np.uint8), cv2.DIST_L2, 3), (0, 0), 1)
    dx, dy = cv2.Scharr(depth, -1, 1, 0), cv2.Scharr(depth, -1, 0, 1)
    cosine, sine = (cv2.GaussianBlur(part, (0, 0), 2) for part in (dy * dy - dx * dx, -2 * dx * dy))
    orientation = half_angle(cosine, sine)
    lines = ridges(depth, orientation) & drawn
    return Tracing(lines.astype(np.float32), orientation, _filled(cv2.boundingRect(lines.astype(np.uint8))))


def half_angle(cosine: np.ndarray, sine: np.ndarray) -> Floats:
    """The orientation in [0, pi) whose doubled angle points along (cosine, sine)."""
    return (np.arctan2(-sine, -cosine) + np.float32(np.pi)) / 2 % np.float32(np.pi)


def ridges(height: np.ndarray, orientation: Floats) -> Mask:
    """Non-maximum suppression: where `height` peaks across the direction `orientation`."""
    y, x = np.indices(height.shape, np.float32)
    right, down = -np.sin(orientation), np.cos(orientation)
    ahead, behind = (
        cv2.remap(height, x + step * right, y + step * down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for step in (1, -1)
    )
    return (height > ahead) & (height >= behind)


def _filled(box: cv2.typing.Rect) -> Mask:
    x, y, width, height = box
    mask = np.zeros((SIDE, SIDE), bool)
    mask[y : y + height, x : x + width] = True
    return mask
