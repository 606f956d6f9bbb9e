"""The local cues of the Berkeley detector (Martin, Fowlkes and Malik 2004).

A cue splits a disc in two along each orientation and compares the histograms of the halves. Larger
discs reuse the smallest on a pyramid of histograms, so every scale together costs a third more than one.
"""

from functools import cache

import cv2
import numba
import numpy as np

from inkseek.arrays import Floats, Integers, Pixels
from inkseek.contour.maps import ORIENTATIONS

RADIUS = 3
SCALES = 3
BINS = 12
_CHROMA_REACH = 55
_CHROMA_GAIN = 2
_EMPTY = 1e-3
_RUN = 512

# One of each pair of opposite pixels in the disc, as (x, y, the orientation that it lies along).
SPOKES = np.array(
    [
        (x, y, round(np.arctan2(y, x) / np.pi * ORIENTATIONS))
        for y in range(RADIUS + 1)
        for x in range(-RADIUS, RADIUS + 1)
        if (y > 0 or x > 0) and x * x + y * y <= RADIUS**2 + 1
    ]
)


def brightness_gradient(lab: Pixels) -> list[Floats]:
    """BG at each scale, finest first. Each is (orientations, height, width)."""
    return _at_each_scale(_soft_bins(lab[..., 0], 0, 255))


def colour_gradient(lab: Pixels) -> list[Floats]:
    """CG, the sum of the gradients of the a* and b* marginals."""
    marginals = [_soft_bins(lab[..., axis], 128 - _CHROMA_REACH, 128 + _CHROMA_REACH) for axis in (1, 2)]
    return _at_each_scale(marginals[0] + marginals[1])


def texture_gradient(lab: Pixels, textons: Floats) -> list[Floats]:
    """TG. The smallest disc holds too few textons to compare, so it starts at the second scale."""
    nearest = texton_map(lab, textons)
    planes = [_halve(cv2.compare(nearest, texton, cv2.CMP_EQ)) for texton in np.unique(nearest).tolist()]
    return _at_each_scale(planes, SCALES - 1)


def slopes(lab: Pixels) -> tuple[Floats, Floats]:
    """How fast lightness and chroma change, in levels a pixel. They are sharper than any disc."""
    smooth = cv2.GaussianBlur(lab.astype(np.float32), (0, 0), 0.8)
    dx, dy = cv2.Scharr(smooth, -1, 1, 0, scale=1 / 32), cv2.Scharr(smooth, -1, 0, 1, scale=1 / 32)
    lightness, a, b = cv2.split(dx * dx + dy * dy)
    return np.sqrt(lightness), _CHROMA_GAIN * np.sqrt(a + b)


def texton_map(lab: Pixels, textons: Floats) -> np.ndarray:
    """The number of the texton nearest to each pixel's filter responses."""
    closeness = filter_responses(lab) @ textons.T - (textons**2).sum(axis=1) / 2
    return closeness.argmax(axis=1).astype(np.uint8).reshape(lab.shape[:2])


def filter_responses(lab: Pixels) -> Floats:
    """(pixels, 13), with large responses compressed so that textons tell pattern more than contrast."""
    lightness = lab[..., 0].astype(np.float32)
    responses = np.stack([cv2.filter2D(lightness, -1, kernel).ravel() for kernel in _filter_bank()])
    return (responses / np.sqrt(np.linalg.norm(responses, axis=0) + 1)).T


def half_disc_gradient(histograms: Floats) -> Floats:
    """The chi-squared distance between the halves of the disc around each pixel, for each orientation.

    `histograms` is (bins, height, width), and each pixel's bins sum to one.
    """
    padded = np.pad(histograms, ((0, 0), (RADIUS, RADIUS), (RADIUS, RADIUS)), "symmetric")
    bins, height, width = padded.shape
    steps = SPOKES[:, 0] + SPOKES[:, 1] * width
    distance = _chi_squared(padded.reshape(bins, -1), steps, SPOKES[:, 2])
    return distance.reshape(-1, height, width)[:, RADIUS:-RADIUS, RADIUS:-RADIUS]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _chi_squared(planes: Floats, steps: Integers, directions: Integers) -> Floats:
    """For halves g and h, every orientation shares g + h, and turning changes g - h by two wedges.

    The planes are flat, so that the inner loops are long enough to vectorise and short enough to stay cached.
    """
    reach, end = steps.max(), planes.shape[1] - steps.max()
    distance = np.zeros((ORIENTATIONS, planes.shape[1]), np.float32)
    wedges = np.empty((ORIENTATIONS, _RUN), np.float32)
    total, difference = np.empty(_RUN, np.float32), np.empty(_RUN, np.float32)
    for start in range(reach, end, _RUN):
        run = min(_RUN, end - start)
        for plane in range(len(planes)):
            wedges[:], total[:], difference[:] = 0, _EMPTY, 0
            for spoke, step in enumerate(steps):
                ahead, behind = planes[plane, start + step :], planes[plane, start - step :]
                wedge = wedges[directions[spoke]]
                for x in range(run):
                    a, b = ahead[x], behind[x]
                    total[x] += a + b
                    wedge[x] += a - b
                    difference[x] += a - b
            for x in range(run):
                total[x] = np.float32(0.5 / len(steps)) / total[x]
            for turn in range(ORIENTATIONS):
                wedge, row = wedges[turn], distance[turn, start:]
                for x in range(run):
                    # The wedge on the diameter is shared evenly between the halves.
                    shared = wedge[x]
                    across = difference[x] - shared
                    row[x] += across * across * total[x]
                    difference[x] = across - shared
    return distance


def _at_each_scale(planes: list[np.ndarray], scales: int = SCALES) -> list[Floats]:
    gradients = [half_disc_gradient(np.stack(planes) * np.float32(1 / 255))]
    if scales > 1:
        gradients += _at_each_scale([_halve(plane) for plane in planes], scales - 1)
    return gradients


def _soft_bins(channel: np.ndarray, low: int, high: int) -> list[np.ndarray]:
    """Each value's share, out of 255, of the bins that the image uses."""
    channel = np.ascontiguousarray(channel)
    planes = (cv2.LUT(channel, shares) for shares in _bin_shares(low, high))
    return [plane for plane in planes if cv2.hasNonZero(plane)]


@cache
def _bin_shares(low: int, high: int) -> np.ndarray:
    position = np.interp(np.arange(256), (low, high), (0, BINS - 1))
    kernel = np.exp(-((position - np.arange(BINS)[:, None]) ** 2) / (2 * 0.7**2))
    return (kernel / kernel.sum(axis=0) * 255).round().astype(np.uint8)


@cache
def _filter_bank() -> list[Floats]:
    """Even and odd elongated filters at six orientations, and one centre-surround filter."""
    y, x = np.mgrid[-3:4, -3:4]
    kernels = [(x * x + y * y - 2) * np.exp(-(x * x + y * y) / 2)]
    for angle in np.arange(6) * np.pi / 6:
        along = (x * np.cos(angle) + y * np.sin(angle)) / 1.6
        across = (y * np.cos(angle) - x * np.sin(angle)) / 0.8
        window = np.exp(-(along**2 + across**2) / 2)
        kernels += [(across**2 - 1) * window, across * window]
    centred = [kernel - kernel.mean() for kernel in kernels]
    return [(kernel / np.abs(kernel).sum()).astype(np.float32) for kernel in centred]


def _halve(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
