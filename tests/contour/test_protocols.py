import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkseek.evaluation.boundary_matching import boundary_counts, correspond, optimal_dataset_scale
from inkseek.evaluation.zhang import f_measures

points = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=5, unique=True)


def row_at(y):
    line = np.zeros((300, 400), bool)
    line[y, 50:150] = True
    return line


@given(points, points)
def test_as_many_pixels_as_possible_get_one_partner_each(found, drawn):
    fewer, more = sorted([found, drawn], key=len)
    most = max(
        sum(math.dist(*pair) <= 2.5 for pair in zip(fewer, chosen, strict=True))
        for chosen in itertools.permutations(more, len(fewer))
    )
    matched = correspond(np.reshape(found, (-1, 2)), np.reshape(drawn, (-1, 2)), 2.5)
    assert len(set(matched)) == len(matched) == most


def test_a_doubled_line_is_half_wrong_unless_two_people_drew_it_apart():
    doubled = row_at(100) | row_at(103)
    assert boundary_counts(doubled, [row_at(101)] * 2).tolist() == [100, 200, 200, 200]
    assert boundary_counts(doubled, [row_at(100), row_at(103)]).tolist() == [200, 200, 200, 200]
    assert boundary_counts(row_at(104), [row_at(100)]).tolist() == [0, 100, 0, 100]


@pytest.mark.parametrize("start", [0.1, 0.9])
def test_the_search_climbs_to_the_best_threshold(start):
    best = optimal_dataset_scale(lambda cut: np.array([cut, 1, 1 - cut, 1]), start)
    assert best["threshold"] == pytest.approx(0.5, rel=0.06)
    assert best["ODS"] == pytest.approx(0.5, abs=0.01)


def test_the_saliency_f_measure_favours_precision():
    curve = f_measures(
        [np.array([[200, 100, 100, 70]], np.float32)], [np.array([[True, True, False, False]])]
    )
    assert curve[70] == pytest.approx(1.3 * (2 / 3) / (0.3 * 2 / 3 + 1))
    assert curve[100] == pytest.approx(1.3 * 0.5 / (0.3 + 0.5))
    assert curve[200] == 0
