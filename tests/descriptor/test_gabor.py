import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.signal import convolve2d
from skimage import morphology

from inkseek.descriptor import gabor
from inkseek.descriptor.thinning import thin

masks = arrays(bool, st.tuples(st.integers(1, 20), st.integers(1, 20)), fill=st.nothing())


@pytest.fixture(scope="module")
def skeleton():
    """Lines that reach the border which framing leaves, around an empty corner."""
    ink = np.zeros((256, 256), np.uint8)
    cv2.polylines(ink, [np.array([[16, 239], [239, 200], [239, 16], [170, 190]])], False, 1)
    cv2.circle(ink, (190, 190), 30, 1)
    return ink > 0


@given(masks)
def test_thinning_agrees_with_scikit_image(strokes):
    assert (thin(strokes) == morphology.thin(strokes)).all()


@given(masks)
def test_thinning_keeps_every_stroke_in_one_piece(strokes):
    before, after = (cv2.connectedComponents(mask.astype(np.uint8))[0] for mask in (strokes, thin(strokes)))
    assert before == after


def test_responses_are_equation_1(skeleton):
    for turn, response in enumerate(gabor.gabor_responses(skeleton)):
        kernel = cv2.getGaborKernel((25, 25), sigma=4, theta=np.pi * turn / 9, lambd=10, gamma=1, psi=0)
        assert response == pytest.approx(np.abs(convolve2d(skeleton, kernel, "same")), abs=1e-3)


def test_descriptors_are_equation_2(skeleton):
    responses = gabor.gabor_responses(skeleton)
    descriptors = gabor.local_descriptors(responses).reshape(28, 28, 144)
    y, x = np.indices((256, 256))
    for row, column in [(27, 27), (14, 20), (27, 0), (3, 25)]:
        histograms = np.zeros((9, 4, 4))
        for down, across in np.ndindex(4, 4):
            centre_y, centre_x = 6 + 9 * row + 22.5 * (down - 1.5), 6 + 9 * column + 22.5 * (across - 1.5)
            share = (1 - abs(y - centre_y) / 22.5).clip(0) * (1 - abs(x - centre_x) / 22.5).clip(0)
            histograms[:, down, across] = (responses * share).sum(axis=(1, 2))
        expected = histograms.ravel() / np.linalg.norm(histograms)
        assert descriptors[row, column] == pytest.approx(expected, abs=1e-5)
    assert not descriptors[0, 0].any()


def test_a_patch_covers_an_eighth_of_the_image():
    assert pytest.approx(1 / 8, rel=0.02) == gabor.PATCH**2 / gabor.SIDE**2


@pytest.mark.parametrize("turn", range(9))
def test_a_line_excites_the_filter_whose_wave_crosses_it(turn):
    along = np.array([-np.sin(np.pi * turn / 9), np.cos(np.pi * turn / 9)])
    ends = (128 + np.outer([-100, 100], along)).round().astype(np.int32)
    ink = cv2.polylines(np.zeros((256, 256), np.uint8), [ends], False, 255, 3)
    assert gabor.low_level_representation(ink).reshape(-1, 9, 16).sum(axis=(0, 2)).argmax() == turn
