"""The low-level representation: Gabor responses, binned around a grid of points (section V-A)."""

from functools import cache

import cv2
import numpy as np

from inkseek.arrays import Floats, Ink, Integers, unit
from inkseek.descriptor.thinning import Mask, thin

SIDE = 256
EXTENT = 224
"""A drawing's longer side. The border that is left is wider than a filter's reach."""

ORIENTATIONS = 9
SIGMA = 4
WAVELENGTH = 10
REACH = 3 * SIGMA

POINTS = 28
"""Along each side."""
SPACING = 9
BINS = 4
PATCH = 90
"""A patch's side: it covers an eighth of the image."""
LENGTH = ORIENTATIONS * BINS * BINS

_FAINTEST_PATCH = 32
"""About half of what one pixel of ink adds to the bin that it is centred in."""


def low_level_representation(drawing: Ink) -> Floats:
    """D for a framed drawing, without its empty patches, which say nothing about what is drawn."""
    descriptors = local_descriptors(gabor_responses(thin(drawing > drawing.max() // 4)))
    return descriptors[descriptors.any(axis=1)]


def gabor_filter(orientation: float) -> Floats:
    """g(theta): zero phase and aspect one. Its wave runs at `orientation` radians to the x axis."""
    y, x = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1]
    along = x * np.cos(orientation) + y * np.sin(orientation)
    envelope = np.exp(-(x**2 + y**2) / (2 * SIGMA**2))
    return (envelope * np.cos(2 * np.pi * along / WAVELENGTH)).astype(np.float32)


def gabor_responses(skeleton: Mask) -> Floats:
    """Equation 1, rectified: (ORIENTATIONS, SIDE, SIDE). The blank border keeps the FFT from wrapping."""
    spectrum = cv2.dft(skeleton.astype(np.float32))
    responses = np.empty((ORIENTATIONS, SIDE, SIDE), np.float32)
    for response, gabor in zip(responses, _filter_spectra(), strict=True):
        cv2.idft(cv2.mulSpectrums(spectrum, gabor, 0), response, cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
    return np.abs(responses, out=responses)


def local_descriptors(responses: Floats) -> Floats:
    """Equation 2: (POINTS * POINTS, LENGTH), each of unit length, or zero where the patch is empty."""
    weights, bins = _spatial_bins()
    binned = weights @ responses @ weights.T
    histograms = binned[:, bins][..., bins].transpose(1, 3, 0, 2, 4).reshape(-1, LENGTH)
    # Scaling to unit length would blow the faint rim of a response up into a pattern.
    return unit(histograms * (histograms.max(axis=1, keepdims=True) >= _FAINTEST_PATCH))


@cache
def _filter_spectra() -> list[np.ndarray]:
    filters = (gabor_filter(np.pi * turn / ORIENTATIONS) for turn in range(ORIENTATIONS))
    padded = (np.pad(gabor, (0, SIDE - len(gabor))) for gabor in filters)
    return [cv2.dft(np.roll(gabor, -REACH, axis=(0, 1))) for gabor in padded]


@cache
def _spatial_bins() -> tuple[Floats, Integers]:
    """Linear interpolation along one axis. Patches overlap, so each distinct bin is computed once.

    Returns each bin's weight for each pixel, and the (POINTS, BINS) rows that each point uses.
    """
    width = PATCH / BINS
    points = (SIDE - 1) / 2 + SPACING * (np.arange(POINTS) - (POINTS - 1) / 2)
    offsets = width * (np.arange(BINS) - (BINS - 1) / 2)
    centres, bins = np.unique(points[:, None] + offsets, return_inverse=True)
    weights = np.maximum(1 - np.abs(np.arange(SIDE) - centres[:, None]) / width, 0)
    return weights.astype(np.float32), bins
