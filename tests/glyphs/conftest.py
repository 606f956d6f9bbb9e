import numpy as np
import pytest

from inkseek.preprocess.service import Kind, LocalPreprocessor
from inkseek.preprocess.strokes import Strokes


@pytest.fixture(scope="session")
def write():
    """Character number `character` of an invented script, in the hand of writer number `hand`."""

    def written(character, hand=0, shake=0.03):
        lines = np.random.default_rng(character).random((3, 3, 2))
        lines += np.random.default_rng([character, hand]).normal(0, shake, lines.shape)
        return LocalPreprocessor().draw(Strokes(list(lines)), Kind.GLYPHS)

    return written
