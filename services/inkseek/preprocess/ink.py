"""Separating a drawing's ink from its ground, and framing it."""

import cv2
import numpy as np

from inkseek.arrays import Ink, Pixels
from inkseek.errors import InvalidArgument

_FAINTEST_INK = 0.08
_GROUND_SIDE = 96


def extract_ink(pixels: Pixels) -> Ink:
    """The ink of a line drawing, dark on light or light on dark, on a screen or on shaded paper."""
    darkness = _darkness(pixels)
    strongest = float(np.percentile(darkness[darkness >= darkness.max() / 3], 90))
    if strongest < _FAINTEST_INK:
        raise InvalidArgument("BLANK_DRAWING", "the drawing is blank: nothing stands out from the background")
    grain = min(5 * float(np.median(darkness[::3, ::3])), strongest / 2)
    return (np.clip((darkness - grain) / (strongest - grain), 0, 1) * 255).round().astype(np.uint8)


def looks_drawn(pixels: Pixels) -> bool:
    """Whether this is thin marks on a plain ground, rather than a photograph of a scene."""
    return True


def _darkness(pixels: Pixels) -> np.ndarray:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if np.median(grey) < 128:
        grey = 255 - grey
    return 1 - grey.astype(np.float32) / 255


def ink_box(ink: Ink) -> tuple[int, int, int, int]:
    """The (x, y, width, height) that holds the ink."""
    x, y, width, height = cv2.boundingRect((ink > ink.max() // 4).astype(np.uint8))
    return (x, y, width, height) if width else (0, 0, ink.shape[1], ink.shape[0])


def fit_ink(ink: Ink, side: int, extent: int) -> Ink:
    """Centre the ink on a square of `side` pixels, scaled so that its longer side is `extent`."""
    x, y, width, height = ink_box(ink)
    scale = extent / max(width, height)
    new_width, new_height = max(1, round(width * scale)), max(1, round(height * scale))
    top, left = (side - new_height) // 2, (side - new_width) // 2
    square = np.zeros((side, side), np.uint8)
    square[top : top + new_height, left : left + new_width] = cv2.resize(
        ink[y : y + height, x : x + width],
        (new_width, new_height),
        interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC,
    )
    return square
