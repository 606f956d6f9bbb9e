"""Zhang et al.'s salient contour reinforcement, and the baseline that they compare it with."""

from collections.abc import Sequence

import numpy as np

from inkseek.arrays import Floats
from inkseek.contour import arop
from inkseek.contour.service import REVISION
from inkseek.engine.representations.base import Representation
from inkseek.engine.representations.outline import lines_of
from inkseek.preprocess.service import Kind, Picture


class Arop(Representation):
    """The index proposes by the global feature alone, as the first stage of the paper's match does."""

    name = "arop"
    kinds = frozenset({Kind.PHOTOS, Kind.SKETCHES})
    revision = REVISION
    candidates = 5_000

    def encode(self, pictures: Sequence[Picture]) -> Floats:
        tracings = (self.parts.contour.trace(lines_of(picture)) for picture in pictures)
        return np.stack([arop.reinforced_feature(tracing) for tracing in tracings])

    def score(self, probe: Floats, vectors: Floats) -> Floats:
        """From 0, for nothing in common, to 1."""
        return 1 - np.min([arop.reinforced_distance(row, vectors) for row in probe], axis=0) / 2**0.5

    def coarse(self, vectors: Floats) -> Floats:
        return vectors[:, : arop.LENGTH]

    def coarse_probe(self, probe: Floats) -> Floats:
        return self.coarse(probe)


class Arp(Representation):
    """Its vectors have unit length, so products rank them as Euclidean distances do."""

    name = "arp"
    kinds = frozenset({Kind.PHOTOS, Kind.SKETCHES})
    revision = REVISION

    def encode(self, pictures: Sequence[Picture]) -> Floats:
        tracings = (self.parts.contour.trace(lines_of(picture)) for picture in pictures)
        return np.stack([arop.normalised(arop.arp(tracing)) for tracing in tracings])
