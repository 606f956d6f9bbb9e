import io

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inkseek.arrays import unit
from inkseek.contour import outline
from inkseek.jobs.datasets import read_rows

TRIANGLE = np.array([(0, 1), (0.5, 0), (1, 1)])
BOOT = np.array([(0, 0), (0.4, 0), (0.4, 0.6), (1, 0.7), (1, 1), (0, 1)])


def sketch(shape, size, corner, canvas=(400, 400)):
    points = (shape * size + corner).astype(np.int32)
    return cv2.polylines(np.zeros(canvas, np.uint8), [points], True, 255, 2, cv2.LINE_AA)


def photo(shape, size, corner, canvas=(400, 400), colour=(200, 60, 40)):
    ground = np.random.default_rng(0).integers(110, 140, (*canvas, 3), dtype=np.uint8)
    return cv2.fillPoly(ground, [(shape * size + corner).astype(np.int32)], colour)


def scores(query, photos):
    return outline.agreement(outline.placements(query), np.stack([outline.outline(each) for each in photos]))


@given(st.integers(0, 1000))
def test_the_line_field_holds_harmonics_of_the_gradients_direction(seed):
    angle = np.random.default_rng(seed).random() * 2 * np.pi
    y, x = np.indices((21, 21))
    size, *harmonics = outline.line_field((x * np.cos(angle) + y * np.sin(angle)).astype(np.float32))[
        :, 10, 10
    ]
    expected = [np.cos(2 * angle), np.sin(2 * angle), 0.8 * np.cos(4 * angle), 0.8 * np.sin(4 * angle)]
    np.testing.assert_allclose(harmonics / size, expected, atol=1e-3)


def test_a_layout_finds_the_photo_with_the_subject_in_that_place():
    corners = [(20, 20), (240, 20), (20, 240), (240, 240)]
    photos = [photo(BOOT, 140, corner) for corner in corners]
    assert [scores(sketch(BOOT, 150, np.add(at, 5)), photos).argmax() for at in corners] == [0, 1, 2, 3]


@given(st.integers(40, 150), st.integers(0, 240), st.integers(0, 240))
def test_a_small_drawing_anywhere_finds_a_large_central_subject(size, x, y):
    boot, triangle = scores(sketch(BOOT, size, (x, y)), [photo(shape, 270, 65) for shape in (BOOT, TRIANGLE)])
    assert boot > 0.5
    assert boot > triangle + 0.2


def test_a_wide_photo_keeps_its_proportions():
    true, stretched = (photo(BOOT * (k, 1), 200, (200 - 100 * k, 20), (240, 400)) for k in (1, 400 / 240))
    assert scores(sketch(BOOT, 380, 10), [true, stretched]).argmax() == 0


def test_it_does_not_matter_which_side_of_an_edge_is_darker():
    dark, light = (photo(BOOT, 270, 65, colour=(level,) * 3) for level in (20, 240))
    assert scores(dark, [light])[0] > 0.95


@given(st.integers(1, 5), st.integers(0, 1000))
def test_agreement_lies_just_below_the_best_cosine(count, seed):
    random = np.random.default_rng(seed)
    rows, vectors = unit(random.normal(size=(count, 6))), unit(random.normal(size=(9, 6)))
    shortfall = (rows @ vectors.T).max(axis=0) - outline.agreement(rows, vectors)
    assert (shortfall > -1e-5).all()
    assert (shortfall < 0.15).all()


def test_unrelated_photos_score_near_zero(data):
    files = [io.BytesIO(row["image"]) for row in read_rows(data, "ecssd", split="dev")]
    vectors = np.stack([outline.outline(np.asarray(Image.open(file).convert("RGB"))) for file in files])
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    assert abs(cosines.mean()) < 0.05
    assert cosines.std() < 0.1
