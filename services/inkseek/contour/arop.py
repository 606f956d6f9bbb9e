"""Angular radial orientation partitioning (Zhang et al. 2016, section III-C)."""

import numpy as np

from inkseek.arrays import Floats, Integers
from inkseek.contour import maps
from inkseek.contour.maps import FRAME, ORIENTATIONS, Box, Mask, Tracing

ANGLES = 8
RADII = 4


def quantised_orientation(orientation: Floats, channels: int) -> Integers:
    """Equation 3, with channels centred on the axes so that a level line does not straddle two."""
    return np.rint(orientation / np.pi * channels).astype(np.int64) % channels


def arop(contours: Mask, orientation: Floats, box: Box = FRAME, channels: int = ORIENTATIONS) -> Floats:
    """Count contour pixels by sector of the circle around `box`, and by orientation."""
    left, top, width, height = box
    rows, columns = np.nonzero(contours)
    x, y = columns + 0.5 - left - width / 2, rows + 0.5 - top - height / 2
    ring = np.minimum(np.hypot(x, y) / np.hypot(width, height) * 2 * RADII, RADII - 1).astype(np.int64)
    wedge = np.floor(np.arctan2(y, x) / (2 * np.pi) * ANGLES).astype(np.int64) % ANGLES
    bins = (wedge * RADII + ring) * channels + quantised_orientation(orientation[rows, columns], channels)
    return np.bincount(bins, minlength=ANGLES * RADII * channels).astype(np.float32)


def arp(tracing: Tracing) -> Floats:
    """The baseline: AROP with one orientation, on the plain contour map."""
    return arop(maps.contour_map(tracing), tracing.orientation, channels=1)


def global_feature(tracing: Tracing) -> Floats:
    return arop(maps.global_contour_map(tracing), tracing.orientation)


def salient_feature(tracing: Tracing) -> Floats:
    rectangle = maps.candidate_rectangle(tracing.salient)
    return arop(maps.salient_contour_map(tracing, rectangle), tracing.orientation, rectangle)
