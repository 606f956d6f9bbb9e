"""The preprocessing service."""

import io
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

import cv2
import numpy as np
from PIL import Image

from inkseek.arrays import Ink, Pixels
from inkseek.preprocess.decode import decode
from inkseek.preprocess.glyph import glyph_ink
from inkseek.preprocess.ink import extract_ink, is_line_art
from inkseek.preprocess.strokes import Strokes, rasterise

REVISION = 1
"""Part of every fingerprint. Raise it when a working copy would be read differently."""

PHOTO_SIDE = 448
DRAWING_SIDE = 1024


class Kind(StrEnum):
    """What a picture is, and so what a collection of them holds."""

    PHOTOS = "photos"
    SKETCHES = "sketches"
    GLYPHS = "glyphs"


@dataclass(frozen=True)
class Picture:
    """What representations encode."""

    kind: Kind
    pixels: Pixels
    ink: Ink | None = None
    """For sketches and glyphs."""


class Preprocessor(Protocol):
    def working_copy(self, original: bytes, kind: Kind) -> bytes:
        """The bounded, upright copy that thumbnails and every encoder read."""

    def open(self, working_copy: bytes, kind: Kind) -> Picture: ...

    def read(self, original: bytes, kind: Kind | None) -> Picture:
        """A query image, exactly as it would be indexed. Without a kind, tell a sketch from a photo."""

    def draw(self, strokes: Strokes, kind: Kind) -> Picture: ...


class LocalPreprocessor:
    def working_copy(self, original: bytes, kind: Kind) -> bytes:
        buffer = io.BytesIO()
        if kind is Kind.PHOTOS:
            Image.fromarray(decode(original, PHOTO_SIDE)).save(buffer, "JPEG", quality=92)
        else:
            Image.fromarray(decode(original, DRAWING_SIDE)).save(buffer, "PNG", compress_level=2)
        return buffer.getvalue()

    def open(self, working_copy: bytes, kind: Kind) -> Picture:
        return _picture(np.asarray(Image.open(io.BytesIO(working_copy))), kind)

    def read(self, original: bytes, kind: Kind | None) -> Picture:
        if kind is not Kind.PHOTOS:
            pixels = decode(original, DRAWING_SIDE)
            if kind or is_line_art(pixels):
                return _picture(pixels, kind or Kind.SKETCHES)
        return self.open(self.working_copy(original, Kind.PHOTOS), Kind.PHOTOS)

    def draw(self, strokes: Strokes, kind: Kind) -> Picture:
        ink = rasterise(strokes)
        pixels = np.asarray(cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB), np.uint8)
        return _picture(pixels, kind) if kind is Kind.GLYPHS else Picture(Kind.SKETCHES, pixels, ink)


def _picture(pixels: Pixels, kind: Kind) -> Picture:
    if kind is Kind.PHOTOS:
        return Picture(kind, pixels)
    return Picture(kind, pixels, glyph_ink(pixels) if kind is Kind.GLYPHS else extract_ink(pixels))
