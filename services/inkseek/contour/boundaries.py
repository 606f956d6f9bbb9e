"""A Berkeley-style boundary detector: the probability and orientation of a boundary at each pixel."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from inkseek.arrays import Floats, Pixels
from inkseek.contour import cues
from inkseek.contour.maps import ORIENTATIONS, SIDE, Mask, half_angle, resize, ridges

WEIGHTS = Path(__file__).with_name("detector.safetensors")

_ANGLES = np.arange(ORIENTATIONS, dtype=np.float32) * np.float32(np.pi / ORIENTATIONS)
_DOUBLED = np.stack([np.cos(2 * _ANGLES), np.sin(2 * _ANGLES)])


@dataclass(frozen=True)
class Detector:
    """What is fitted to boundaries that people drew."""

    textons: Floats
    weights: Floats
    bias: Floats


@dataclass(frozen=True)
class Candidates:
    """The thin lines on which a boundary may lie."""

    lines: Mask
    orientation: Floats
    evidence: Floats
    """One row of cue values for each pixel of `lines`."""


@cache
def shipped_detector() -> Detector:
    return Detector(**load_file(WEIGHTS))


def boundary_probability(pixels: Pixels, detector: Detector) -> tuple[Floats, Floats]:
    """Pb, thinned, and its orientation: p(x, y) and B_g(x, y) in Zhang et al."""
    found = candidates(to_lab(pixels), detector.textons)
    probability = np.zeros((SIDE, SIDE), np.float32)
    probability[found.lines] = 1 / (1 + np.exp(-(found.evidence @ detector.weights + detector.bias)))
    return probability, found.orientation


def to_lab(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(resize(pixels), cv2.COLOR_RGB2Lab), np.uint8)


def candidates(lab: Pixels, textons: Floats) -> Candidates:
    gradients = (
        cues.brightness_gradient(lab) + cues.colour_gradient(lab) + cues.texture_gradient(lab, textons)
    )
    signal = gradients[0] + gradients[3]
    orientation = half_angle(*np.tensordot(_DOUBLED, signal, 1))
    lines = ridges(cv2.GaussianBlur(signal.max(axis=0), (0, 0), 1), orientation)
    y, x = np.nonzero(lines)
    turn = np.rint(orientation[y, x] / np.pi * ORIENTATIONS).astype(int) % ORIENTATIONS
    evidence = [g[turn, y * len(g[0]) // SIDE, x * len(g[0]) // SIDE] for g in gradients]
    return Candidates(lines, orientation, np.sqrt(np.stack(evidence, axis=1)))
