"""A glyph's marks, however it was written, rubbed or photographed."""

from inkseek.arrays import Ink, Pixels
from inkseek.preprocess.ink import extract_ink


def glyph_ink(pixels: Pixels) -> Ink:
    return extract_ink(pixels)
