"""Angular radial orientation partitioning and its match (Zhang et al. 2016, sections III-C and III-D)."""

import numpy as np

from inkseek.arrays import Floats, unit
from inkseek.contour import maps
from inkseek.contour.maps import FRAME, ORIENTATIONS, Box, Mask, Tracing, quantised_orientation

ANGLES = 8
RADII = 4
LENGTH = ANGLES * RADII * ORIENTATIONS
GLOBAL_WEIGHT = 0.8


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
    """Laid over the candidate rectangle, so that the subject's position and size do not matter."""
    rectangle = maps.candidate_rectangle(tracing.salient)
    return arop(maps.salient_contour_map(tracing, rectangle), tracing.orientation, rectangle)


def normalised(counts: Floats) -> Floats:
    """Square roots at unit length. Raw counts favour empty photos, as a sketch has so few pixels."""
    return unit(np.sqrt(counts))


def reinforced_feature(tracing: Tracing) -> Floats:
    """The global feature, then the salient one, each normalised."""
    return np.concatenate([normalised(global_feature(tracing)), normalised(salient_feature(tracing))])


def distance(query: Floats, features: Floats) -> Floats:
    """Equation 6, for normalised features. A picture with no contour is as far as can be from any other."""
    return np.sqrt(np.maximum(2 - 2 * (features @ query), 0))


def reinforced_distance(query: Floats, features: Floats) -> Floats:
    """Equation 7, from one reinforced feature to each row of `features`."""
    overall = distance(query[:LENGTH], features[:, :LENGTH])
    salient = distance(query[LENGTH:], features[:, LENGTH:])
    return GLOBAL_WEIGHT * overall + (1 - GLOBAL_WEIGHT) * salient
