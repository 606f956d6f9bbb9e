import math

import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from inkseek.contour import arop, maps
from inkseek.contour.maps import FRAME, SIDE, Tracing

seeds = st.integers(0, 1000)


def random_tracing(seed):
    random = np.random.default_rng(seed)
    strength = random.random((SIDE, SIDE), np.float32) * (random.random((SIDE, SIDE)) < 0.02)
    salient = np.zeros((SIDE, SIDE), bool)
    top, left, height, width = random.integers(10, 95, 4)
    salient[top : top + height, left : left + width] = True
    return Tracing(strength, random.random((SIDE, SIDE), np.float32) * np.float32(np.pi), salient)


def plain_arop(contours, orientation, box):
    left, top, width, height = box
    counts = np.zeros((8, 4, 8))
    for row, column in np.argwhere(contours):
        x, y = column + 0.5 - (left + width / 2), row + 0.5 - (top + height / 2)
        wedge = int(math.degrees(math.atan2(y, x)) % 360 // 45)
        ring = sum(math.hypot(x, y) >= k * math.hypot(width, height) / 2 / 4 for k in (1, 2, 3))
        channel = min(range(8), key=lambda j: abs(math.sin(orientation[row, column] - j * math.pi / 8)))
        counts[wedge, ring, channel] += 1
    return counts.ravel()


@given(seeds)
def test_features_count_the_pixels_of_equations_four_and_five(seed):
    tracing = random_tracing(seed)
    strong, weak, region = tracing.strength > 0.5, tracing.strength > 0.3, tracing.salient
    overall = plain_arop(strong * region + weak * (1 - region), tracing.orientation, FRAME)
    salient = plain_arop(strong * region, tracing.orientation, cv2.boundingRect(region.astype(np.uint8)))
    np.testing.assert_array_equal(arop.global_feature(tracing), overall)
    np.testing.assert_array_equal(arop.salient_feature(tracing), salient)
    np.testing.assert_array_equal(
        arop.arp(tracing), plain_arop(strong, tracing.orientation, FRAME).reshape(32, 8).sum(axis=1)
    )


@given(seeds)
def test_the_distance_is_equation_seven(seed):
    query, *items = (arop.reinforced_feature(random_tracing(seed + step)) for step in range(3))
    # An empty map is by design at the greatest distance from everything.
    assume(all(feature[256:].any() for feature in (query, *items)))
    slow = [
        0.8 * math.dist(query[:256], item[:256]) + 0.2 * math.dist(query[256:], item[256:]) for item in items
    ]
    np.testing.assert_allclose(arop.reinforced_distance(query, np.stack(items)), slow, atol=1e-5)


def test_the_candidate_rectangle_merges_large_regions_and_drops_small_ones():
    salient = np.zeros((SIDE, SIDE), bool)
    assert maps.candidate_rectangle(salient) == FRAME
    salient[20:60, 30:70] = salient[100:130, 110:150] = salient[190:195, 0:5] = True
    assert maps.candidate_rectangle(salient) == (30, 20, 120, 110)


@pytest.mark.parametrize("pen", [1, 3, 9])
@pytest.mark.parametrize("end", [(350, 50), (350, 200), (350, 350), (50, 350)])
def test_a_stroke_of_any_width_becomes_its_centre_line(pen, end):
    tracing = maps.trace_sketch(
        cv2.line(np.zeros((400, 400), np.uint8), (50, 50), end, 255, pen, cv2.LINE_AA)
    )
    lines = maps.contour_map(tracing)
    angle = math.atan2(end[1] - 50, end[0] - 50)
    assert 140 < lines.sum() < 320
    assert np.median(np.abs(np.sin(tracing.orientation[lines] - angle))) < 0.1
    assert tracing.salient[lines].all()


def test_only_the_salient_feature_survives_moving_and_shrinking():
    def house(size, corner):
        points = np.array([(0, 1), (0, 0.4), (0.5, 0), (1, 0.4), (1, 1)]) * size + corner
        ink = cv2.polylines(np.zeros((400, 400), np.uint8), [points.astype(np.int32)], True, 255, 2)
        return arop.reinforced_feature(maps.trace_sketch(ink)).reshape(2, -1)

    overall, salient = (house(320, 40) * house(140, 230)).sum(axis=1)
    assert salient > 0.9
    assert overall < 0.5
