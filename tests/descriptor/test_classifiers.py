import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

from inkseek.descriptor.classifiers import (
    chi_squared_distances,
    chi_squared_svm,
    join,
    logistic_regression,
    standardise,
    svm_weights,
)

LABELS = np.arange(300) % 3 * 5 + 2
TRAIN = np.arange(300) < 210


def histograms(topics, seed=0):
    """Noisy, with a peak that tells the topic, and one word that never occurs."""
    values = np.random.default_rng(seed).random((len(topics), 20), np.float32)
    values[np.arange(len(topics)), topics] += 1.5
    values[:, -1] = 0
    return values


@given(st.integers(0, 2**32 - 1), st.integers(1, 70), st.booleans())
def test_chi_squared_distances_follow_their_definition(seed, count, symmetric):
    random = np.random.default_rng(seed)
    rows, columns = ((random.random((size, 19), np.float32) - 0.3).clip(0) for size in (count, 5))
    columns = rows if symmetric else columns
    a, b = np.broadcast_arrays(rows[:, None], columns)
    expected = np.divide((a - b) ** 2, a + b, out=np.zeros(a.shape), where=a + b > 0).sum(axis=2)
    np.testing.assert_allclose(chi_squared_distances(rows, columns), expected, atol=1e-4)


def test_the_solver_finds_the_machines_that_liblinear_does():
    vectors = histograms(LABELS) - 0.5
    signs = np.where(LABELS[:, None] == np.unique(LABELS), np.float32(1), np.float32(-1))
    weights = svm_weights(vectors @ vectors.T, signs, cost=0.5, tolerance=1e-5)
    expected = LinearSVC(C=0.5, fit_intercept=False, tol=1e-8).fit(vectors, LABELS).coef_
    assert weights.T @ vectors == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("classifier", [logistic_regression, chi_squared_svm])
def test_classifiers_name_held_out_rows(classifier):
    vectors = histograms(LABELS)
    assert (classifier(vectors[TRAIN], LABELS[TRAIN], vectors[~TRAIN]) == LABELS[~TRAIN]).mean() > 0.97


def test_standardising_learns_nothing_from_test_rows():
    vectors = histograms(LABELS)
    changed = np.where(TRAIN[:, None], vectors, 9)
    assert (standardise(vectors, TRAIN)[TRAIN] == standardise(changed, TRAIN)[TRAIN]).all()


def test_the_join_tells_apart_classes_that_neither_part_can():
    labels = np.arange(300) % 4
    neural, shape = (standardise(histograms(part, n), TRAIN) for n, part in enumerate(divmod(labels, 2)))
    *alone, joined = (
        (logistic_regression(vectors[TRAIN], labels[TRAIN], vectors[~TRAIN]) == labels[~TRAIN]).mean()
        for vectors in (neural, shape, join(neural, shape))
    )
    assert max(alone) < 0.7 < 0.9 < joined
