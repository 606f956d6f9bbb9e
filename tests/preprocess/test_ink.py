import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkseek.errors import InvalidArgument
from inkseek.preprocess.ink import extract_ink, is_line_art
from inkseek.preprocess.service import Kind, LocalPreprocessor
from inkseek.preprocess.strokes import Strokes, rasterise
from tests.support import encoded, scene, strokes

INK = np.pad(rasterise(Strokes(strokes(1))), 60)


def rgb(grey):
    return np.repeat(grey[..., None], 3, axis=2).clip(0, 255).astype(np.uint8)


def on_paper():
    light = np.linspace(0.45, 0.85, INK.shape[1])
    sheet = (255 - 0.6 * INK) * light + np.random.default_rng(0).normal(0, 2, INK.shape)
    sheet[:, -25:], sheet[:15] = 40, 40  # the desk
    return rgb(sheet)


@pytest.mark.parametrize(
    "pixels",
    [rgb(255 - INK), rgb(INK), rgb(60 + 0.7 * INK), on_paper(), np.dstack([INK * 0 + 255] * 2 + [255 - INK])],
    ids=["dark on light", "light on dark", "chalk", "shaded paper", "yellow pen"],
)
def test_every_medium_gives_the_same_ink(pixels):
    found, drawn = extract_ink(pixels) > 127, INK > 127
    assert (found & drawn).sum() / (found | drawn).sum() > 0.7


def test_a_filled_shape_keeps_its_inside():
    assert (
        extract_ink(rgb(cv2.circle(np.full((200, 200), 255, np.uint8), (100, 100), 60, 0, -1)))[100, 100]
        == 255
    )


@pytest.mark.parametrize("tone", [0, 128, 255])
def test_a_blank_query_is_refused(tone):
    with pytest.raises(InvalidArgument, match="blank"):
        LocalPreprocessor().read(encoded(np.full((50, 50), tone, np.uint8)), None)


def test_line_art_is_told_from_photos():
    assert is_line_art(rgb(255 - INK))
    assert is_line_art(rgb(255 - np.pad(rasterise(Strokes(strokes(1)), pen_width=20), 60)))
    grain = np.random.default_rng(0).normal(0, 4, (96, 128, 1))
    an_object = (scene(1) + grain).clip(0, 255).astype(np.uint8)
    assert not is_line_art(np.pad(an_object, ((80, 80), (80, 80), (0, 0)), constant_values=255))


@given(st.integers(0, 1000), st.floats(0.01, 100), st.floats(-1000, 1000))
def test_strokes_look_the_same_in_any_unit_and_place(seed, scale, shift):
    plain = rasterise(Strokes(strokes(seed)))
    moved = rasterise(Strokes(np.array(strokes(seed)) * scale + shift))
    assert plain.shape == moved.shape
    assert np.abs(plain.astype(int) - moved).mean() < 0.5


@pytest.mark.parametrize("lines", [[], [[]], [[(0, float("nan"))]], [[(0, 0)]] * 5001])
def test_bad_strokes_are_refused(lines):
    with pytest.raises(InvalidArgument):
        rasterise(Strokes(lines))


def test_a_tap_leaves_a_dot():
    assert LocalPreprocessor().draw(Strokes([[(5, 5)]], (100, 100)), Kind.PHOTOS).ink.any()
