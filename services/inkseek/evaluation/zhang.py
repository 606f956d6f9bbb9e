"""Benchmarks of the two things that Zhang et al. build on: boundaries and saliency."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inkseek.arrays import Floats, Integers, Pixels
from inkseek.contour import saliency as region_contrast
from inkseek.contour.service import LocalContours
from inkseek.evaluation.boundary_matching import boundary_counts, optimal_dataset_scale
from inkseek.evaluation.metrics import Mask
from inkseek.evaluation.report import Table
from inkseek.jobs.datasets import read_rows
from inkseek.jobs.training.boundaries import read_bsds
from inkseek.progress import Progress

_CANNY_SIGMA = 3
"""Chosen on the training split, as were the thresholds that the searches start from."""
_PRECISION_WEIGHT = 0.3
"""Beta squared, as is usual for saliency."""


def boundaries(data: Path, progress: Progress) -> list[Table]:
    """The shipped detector and Canny on BSDS500, at the size at which people drew the boundaries."""
    photos, drawn = read_bsds(data, "test")
    strengths = [_at_size_of(photo, LocalContours().trace(photo).strength) for photo in photos]

    def ods(name: str, detect: Callable[[int, float], Mask], start: float) -> dict[str, float]:
        def counts_at(threshold: float) -> Integers:
            total = np.zeros(4, np.int64)
            for number, maps in enumerate(drawn):
                total += boundary_counts(detect(number, threshold), maps)
                progress(f"{name} at {threshold:.3g}", number + 1, len(drawn))
            return total

        return optimal_dataset_scale(counts_at, start)

    rows = {
        "inkseek": ods("inkseek", lambda number, threshold: strengths[number] > threshold, 0.34),
        "Canny": ods("Canny", lambda number, threshold: canny(photos[number], threshold), 0.3),
    }
    return [Table(f"Boundaries: BSDS500 test, {len(photos)} photos", rows)]


def canny(photo: Pixels, threshold: float) -> Mask:
    """At full size, with hysteresis. `threshold` is a share of the photo's steepest slope."""
    grey = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), _CANNY_SIGMA)
    slopes = np.stack([cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)])
    steepest = 10_000
    dx, dy = (slopes * steepest / np.hypot(*slopes).max()).astype(np.int16)
    return cv2.Canny(dx, dy, 0.4 * threshold * steepest, threshold * steepest, L2gradient=True) > 0


def saliency(data: Path, progress: Progress) -> list[Table]:
    """Region contrast on ECSSD, beside a guess that knows only that subjects are central."""
    rows = read_rows(data, "ecssd", split="test")
    masks = [np.asarray(Image.open(io.BytesIO(row["mask"]))) for row in rows]
    maps = []
    for row in rows:
        maps.append(
            region_contrast.saliency_map(np.asarray(Image.open(io.BytesIO(row["image"])).convert("RGB")))
        )
        progress("saliency", len(maps), len(rows))
    bell = cv2.getGaussianKernel(200, 40, cv2.CV_32F)
    centre = np.asarray(255 * bell @ bell.T / bell.max() ** 2, np.float32)
    table = {}
    for name, guesses in {"region contrast": maps, "a central blob": [centre] * len(masks)}.items():
        curve = f_measures(guesses, masks)
        table[name] = {"F at the shipped cut": curve[region_contrast.THRESHOLD], "best F": curve.max()}
    return [Table(f"Saliency: ECSSD test, {len(rows)} photos", table)]


def f_measures(maps: Sequence[Floats], masks: Sequence[Mask]) -> np.ndarray:
    """For each cut from 0 to 255, the F-measure of the mean precision and the mean recall above it."""
    precisions, recalls = [], []
    for guess, mask in zip(maps, masks, strict=True):
        levels = np.ceil(_at_size_of(mask, guess)).clip(0, 255).astype(np.uint8)
        chosen, right = (
            each.size - np.bincount(each, minlength=256).cumsum() for each in (levels.ravel(), levels[mask])
        )
        precisions.append(right / chosen.clip(1))
        recalls.append(right / mask.sum())
    precision, recall = np.mean(precisions, axis=0), np.mean(recalls, axis=0)
    return (1 + _PRECISION_WEIGHT) * precision * recall / (_PRECISION_WEIGHT * precision + recall).clip(1e-9)


def _at_size_of(image: np.ndarray, values: Floats) -> np.ndarray:
    return cv2.resize(values, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
