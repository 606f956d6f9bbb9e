"""Guo et al.'s hierarchical representation."""

from collections.abc import Sequence

import cv2
import numpy as np

from inkseek.arrays import Floats, Ink, Pixels
from inkseek.contour.service import REVISION
from inkseek.descriptor.service import EXTENT, SIDE
from inkseek.engine.parts import Parts
from inkseek.engine.representations.base import Representation
from inkseek.preprocess.ink import fit_ink, ink_box
from inkseek.preprocess.service import Kind, Picture

_WEAKEST_EDGE = 0.4


class Guo(Representation):
    """Its vectors have unit length, so products rank them as the paper's Euclidean distances do."""

    name = "guo"
    kinds = frozenset(Kind)
    # Photos are read through the contour service. Add one whenever `encode` itself changes.
    revision = REVISION
    shipped = "guo"

    def encode(self, pictures: Sequence[Picture]) -> Floats:
        drawings = (drawing_of(picture, self.parts) for picture in pictures)
        return np.stack([self.parts.descriptor.encode(self.bundle, drawing) for drawing in drawings])


def drawing_of(picture: Picture, parts: Parts) -> Ink:
    """A picture's lines, framed as in section IV."""
    ink = edge_map(picture.pixels, parts) if picture.ink is None else picture.ink
    # A fine pen would fade to nothing as a large drawing shrinks. Thinning undoes the widening.
    pen = max(ink_box(ink)[2:]) // EXTENT
    if pen > 1:
        ink = np.asarray(cv2.dilate(ink, np.ones((pen, pen), np.uint8)))
    return fit_ink(ink, SIDE, EXTENT)


def edge_map(pixels: Pixels, parts: Parts) -> Ink:
    """A photo as a drawing (section VII-C), in the photo's own proportions."""
    edges = (parts.contour.trace(pixels).strength > _WEAKEST_EDGE) * np.uint8(255)
    height, width = (max(1, round(length * EXTENT / max(pixels.shape[:2]))) for length in pixels.shape[:2])
    return np.asarray(cv2.resize(edges, (width, height), interpolation=cv2.INTER_AREA))
