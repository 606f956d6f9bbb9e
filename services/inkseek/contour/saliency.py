"""Region-contrast saliency (Cheng et al. 2015), and the salient region that Zhang et al. cut from it."""

import cv2
import numpy as np

from inkseek.arrays import Floats, Integers, Pixels
from inkseek.contour.maps import Mask, resize
from inkseek.contour.segmentation import segment

THRESHOLD = 70
SPATIAL_VARIANCE = 0.4
CENTRE_BIAS = 9
_SIDE = 100
_LEVELS = 12
_COVERAGE = 0.95
_MOST_COLOURS = 256
_BORDER = 2
_BORDER_SHARE = 0.25
_SEGMENT_SCALE = 50
_SMALLEST_SEGMENT = 30


def salient_region(saliency: Floats) -> Mask:
    """SR, equation 1."""
    return saliency > THRESHOLD


def saliency_map(pixels: Pixels) -> Floats:
    """From 0 to 255, SIDE x SIDE. All zero where nothing stands out."""
    small = resize(pixels, _SIDE)
    regions = segment(cv2.GaussianBlur(_lab(small), (3, 3), 0.5), _SEGMENT_SCALE, _SMALLEST_SEGMENT)
    colours, palette = quantise_colours(small)
    distances = np.linalg.norm(palette[:, None] - palette, axis=-1)
    pairs = np.bincount(
        (regions * len(palette) + colours).ravel(), minlength=(regions.max() + 1) * len(palette)
    )
    counts = pairs.reshape(-1, len(palette)).astype(np.float32)
    inner = ~border_regions(regions)
    saliency = region_contrast(regions, counts, distances) * inner
    by_colour = smooth_in_colour_space(saliency @ counts / counts.sum(axis=0), counts.sum(axis=0), distances)
    saliency = _stretch(counts @ _stretch(by_colour) / counts.sum(axis=1) * inner)
    return cv2.resize(255 * saliency[regions], None, fx=2, fy=2).astype(np.float32)


def quantise_colours(pixels: Pixels) -> tuple[Integers, Floats]:
    """Each pixel's place in a palette of the image's frequent colours, and that palette in L*a*b*."""
    cells = (pixels.astype(np.int64) * _LEVELS // 256) @ _LEVELS ** np.arange(3)
    counts = np.bincount(cells.ravel())
    used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    means = _means(cells, _lab(pixels))[used]
    kept = min(int(np.searchsorted(counts[used].cumsum(), _COVERAGE * cells.size)) + 1, _MOST_COLOURS)
    nearest = np.zeros(len(counts), np.int64)
    nearest[used] = ((means[:, None] - means[:kept]) ** 2).sum(axis=-1).argmin(axis=1)
    return nearest[cells], means[:kept]


def region_contrast(regions: Integers, counts: Floats, distances: Floats) -> Floats:
    """Each region's colour distance to the others, weighted by their size and nearness and by its centrality.

    `counts` is (regions, colours) in pixels, and `distances` is (colours, colours).
    """
    sizes = counts.sum(axis=1)
    histograms = counts / sizes[:, None]
    contrast = histograms @ distances @ histograms.T
    np.fill_diagonal(contrast, 0)
    position = (np.indices(regions.shape).transpose(1, 2, 0) + 0.5) / regions.shape - 0.5
    centres, offsets = _means(regions, position), _means(regions, np.abs(position))
    nearness = np.exp(-((centres[:, None] - centres) ** 2).sum(axis=-1) / SPATIAL_VARIANCE)
    return np.exp(-CENTRE_BIAS * (offsets**2).sum(axis=1)) * ((nearness * contrast) @ sizes)


def border_regions(regions: Integers) -> Mask:
    """Regions that run along the image's border, for their size. They are taken to be background."""
    sizes = np.bincount(regions.ravel())
    inside = np.bincount(regions[_BORDER:-_BORDER, _BORDER:-_BORDER].ravel(), minlength=len(sizes))
    return (sizes - inside) / _BORDER > _BORDER_SHARE * np.sqrt(sizes)


def smooth_in_colour_space(saliency: Floats, sizes: Floats, distances: Floats) -> Floats:
    """Average each colour's saliency with that of the most similar colours, nearer ones counting more."""
    nearest = np.argsort(distances, axis=1)[:, : max(2, len(distances) // 10)]
    near = np.take_along_axis(distances, nearest, axis=1)
    weights = (near.sum(axis=1, keepdims=True) - near + 1e-6) * sizes[nearest]
    return (weights * saliency[nearest]).sum(axis=1) / weights.sum(axis=1)


def _means(labels: Integers, values: np.ndarray) -> Floats:
    """The mean of (height, width, channels) values under each label."""
    sums = [np.bincount(labels.ravel(), channel.ravel()) for channel in values.transpose(2, 0, 1)]
    return (sums / np.bincount(labels.ravel()).clip(1)).T.astype(np.float32)


def _stretch(values: Floats) -> Floats:
    return (values - values.min()) / max(float(np.ptp(values)), 1e-6)


def _lab(pixels: Pixels) -> Floats:
    return (cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab) * np.array([100 / 255, 1, 1])).astype(np.float32)
