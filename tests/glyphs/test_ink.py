import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inkseek.errors import InvalidArgument
from inkseek.preprocess.glyph import frame_glyph, glyph_ink, marks

STROKES = np.zeros((120, 90), np.uint8)
cv2.polylines(STROKES, [np.array([(15, 15), (70, 30), (20, 70), (75, 105)])], False, 1, 6)


def rgb(grey):
    return np.dstack([np.clip(grey, 0, 255).astype(np.uint8)] * 3)


@pytest.mark.parametrize(
    ("ground", "mark", "shading", "noise"),
    [(255, 0, 0, 0), (0, 255, 0, 0), (50, 200, 30, 12), (150, 90, 70, 4), (240, 215, 0, 0), (100, 40, 0, 3)],
    ids=["pen", "chalk", "rubbing", "shaded stone", "faint pencil", "dark on dark"],
)
def test_marks_are_found_on_any_ground(ground, mark, shading, noise):
    grey = np.where(STROKES, mark, ground) + np.linspace(0, shading, 90)
    found = glyph_ink(rgb(grey + np.random.default_rng(0).normal(0, noise, grey.shape))) > 127
    assert (found & STROKES).sum() / (found | STROKES).sum() > 0.9


@pytest.mark.parametrize("level", [0, 128, 250])
def test_a_blank_image_is_refused_despite_its_grain(level):
    with pytest.raises(InvalidArgument, match="blank"):
        glyph_ink(rgb(level + np.random.default_rng(0).integers(4, size=(60, 60))))


@given(arrays(np.uint8, st.tuples(st.integers(1, 70), st.integers(1, 70))))
def test_any_picture_gives_ink_of_its_shape_and_a_full_frame(grey):
    ink = marks(grey)
    assert ink.shape == grey.shape
    assert ink.max() in (0, 255)
    assert frame_glyph(ink, 48).shape == (48, 48)


@given(st.integers(0, 200), st.integers(0, 200), st.integers(1, 4))
def test_framing_ignores_position_and_size(left, top, zoom):
    moved = np.pad(np.kron(STROKES * 255, np.ones((zoom, zoom), np.uint8)), ((top, 0), (left, 0)))
    assert np.corrcoef(frame_glyph(moved, 48).ravel(), frame_glyph(STROKES * 255, 48).ravel())[0, 1] > 0.95
