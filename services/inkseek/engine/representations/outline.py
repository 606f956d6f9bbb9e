"""The shape signal of the default ranking."""

from collections.abc import Sequence

import numpy as np

from inkseek.arrays import Floats, Ink, Pixels
from inkseek.contour.outline import agreement
from inkseek.engine.representations.base import Query, Representation
from inkseek.preprocess.service import Kind, Picture


class Outline(Representation):
    """Where lines run and in which direction. Scores are cosines, near zero for unrelated pictures."""

    name = "outline"
    kinds = frozenset({Kind.PHOTOS, Kind.SKETCHES})

    def encode(self, pictures: Sequence[Picture]) -> Floats:
        return np.stack([self.parts.contour.outline(lines_of(picture)) for picture in pictures])

    def probe(self, query: Query) -> Floats | None:
        return None if query.picture is None else self.parts.contour.placements(lines_of(query.picture))

    def score(self, probe: Floats, vectors: Floats) -> Floats:
        return agreement(probe, vectors)


def lines_of(picture: Picture) -> Pixels | Ink:
    """What the contour service takes: a drawing's ink, or a photo's pixels."""
    return picture.pixels if picture.ink is None else picture.ink
