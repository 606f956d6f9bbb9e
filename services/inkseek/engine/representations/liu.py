"""Variant-level features (Liu and Wang 2020): a DCNN, then the first layer of a DFCN."""

from collections.abc import Sequence

import numpy as np

from inkseek.arrays import Floats, unit
from inkseek.engine.representations.base import Representation
from inkseek.engine.representations.glyph import ink_of
from inkseek.preprocess.ink import fit_ink
from inkseek.preprocess.service import Kind, Picture

SIDE = 64
EXTENT = 56


class Liu(Representation):
    """Vectors have unit length, so their products rank as the Euclidean distance of equation 4 does."""

    name = "liu"
    kinds = frozenset({Kind.GLYPHS})
    shipped = "liu"

    def encode(self, pictures: Sequence[Picture]) -> Floats:
        return unit(self.levels(pictures)[1])

    def levels(self, pictures: Sequence[Picture]) -> list[Floats]:
        """The character-level features (DCNN-FC1) and the variant-level ones (DFCN-FC1)."""
        squares = np.stack([fit_ink(ink_of(picture), SIDE, EXTENT) for picture in pictures])
        return self.parts.models.run(self.bundle, "encoder", {"squares": squares})
