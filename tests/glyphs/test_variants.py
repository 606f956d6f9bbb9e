import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import pairwise_distances, silhouette_score

from inkseek.engine.variants import silhouette, split_variants


def blobs(sizes, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return (np.eye(16)[truth] + rng.normal(0, 0.02, (len(truth), 16))).astype(np.float32), truth


@pytest.mark.parametrize("sizes", [(8, 3), (20, 12, 5), (1500, 900, 400, 200)])
def test_separate_forms_are_found_and_numbered_from_the_largest(sizes):
    vectors, truth = blobs(sizes)
    assert (split_variants(vectors) == truth).all()


@pytest.mark.parametrize("count", [0, 1, 10])
def test_ten_examples_or_fewer_are_one_variant(count):
    assert split_variants(blobs((5, 5))[0][:count]).tolist() == [0] * count


def test_duplicates_are_not_split():
    vectors = blobs((1, 1))[0]
    assert not split_variants(vectors[[0] * 30]).any()
    assert split_variants(vectors[[0] * 10 + [1] * 20]).tolist() == [1] * 10 + [0] * 20


@given(st.integers(11, 80), st.integers(0, 99))
def test_any_split_is_repeatable_ordered_and_within_the_papers_range(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 5)).astype(np.float32)
    variants = split_variants(vectors)
    sizes = np.bincount(variants).tolist()
    assert (variants == split_variants(vectors)).all()
    assert sizes == sorted(sizes, reverse=True)
    assert 2 <= len(sizes) <= count**0.5


@given(st.integers(2, 6), st.integers(0, 99))
def test_silhouette_agrees_with_scikit_learn(count, seed):
    rng = np.random.default_rng(seed)
    distances = pairwise_distances(rng.normal(size=(14, 3)))
    clusters = np.concatenate([np.arange(count), rng.integers(count, size=14 - count)])
    expected = silhouette_score(distances, clusters, metric="precomputed")
    assert silhouette(distances, clusters) == pytest.approx(expected, abs=1e-5)
