"""A Berkeley-style boundary detector: the probability and orientation of a boundary at each pixel."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from inkseek.arrays import Floats, Integers, Pixels
from inkseek.contour import cues
from inkseek.contour.maps import ORIENTATIONS, SIDE, Mask, half_angle, quantised_orientation, resize, ridges

WEIGHTS = Path(__file__).with_name("detector.safetensors")

_NOISE = 1
"""A slope, in levels a pixel, that compression and grain can cause."""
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
    """The finest brightness and colour gradients place the lines. Every cue then weighs them."""
    brightness, colour = cues.brightness_gradient(lab), cues.colour_gradient(lab)
    texture = cues.texture_gradient(lab, textons)
    slopes = cues.slopes(lab)
    finest, slope = brightness[0] + colour[0], np.hypot(*slopes)
    orientation = half_angle(*np.tensordot(_DOUBLED, finest, 1))
    lines = ridges(slope * np.sqrt(finest.max(axis=0)), orientation)
    y, x = np.nonzero(lines)
    turn = quantised_orientation(orientation[y, x], ORIENTATIONS)

    def on_lines(cue: np.ndarray, *leading: Integers) -> Floats:
        return cue[*leading, y * cue.shape[-2] // SIDE, x * cue.shape[-1] // SIDE]

    gradients = brightness + colour + texture
    evidence = [
        *(np.sqrt(on_lines(gradient, turn)) for gradient in gradients),
        *(np.sqrt(on_lines(gradient.mean(axis=0))) for gradient in gradients),
        np.log(on_lines(slope) + _NOISE),
        # Context: people pass over an edge in busy surroundings, and notice a faint one in the dark.
        *(on_lines(_surroundings(np.log(each + _NOISE))) for each in slopes),
        *(np.full(len(y), np.sqrt(cue.mean())) for cue in (brightness[1], colour[1], texture[0])),
        on_lines(cv2.blur(lab[..., 0], (5, 5))) / np.float32(255),
    ]
    return Candidates(lines, orientation, np.stack(evidence, axis=1))


def _surroundings(cue: Floats) -> np.ndarray:
    return cv2.GaussianBlur(resize(cue, SIDE // 4), (0, 0), 1.5)
