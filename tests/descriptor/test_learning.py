from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from inkseek.arrays import unit
from inkseek.descriptor.autoencoder import RHO, Layer, gradients, train_autoencoder
from inkseek.descriptor.codebook import KernelCodebook, kmeans
from inkseek.descriptor.fitting import fit
from inkseek.descriptor.hierarchy import Hierarchy, Recipe

seeds = st.integers(0, 2**32 - 1)


def equation_7(inputs, w1, b1, w2, b2, sparsity):
    total = 0
    for x in inputs:
        y = expit(x @ w1 + b1)
        r = expit(y @ w2 + b2)
        total -= np.sum(x * np.log(r) + (1 - x) * np.log(1 - r))
        total += sparsity * np.sum(RHO * np.log(RHO / y) + (1 - RHO) * np.log((1 - RHO) / (1 - y)))
    return total / len(inputs)


def equation_11(x, codebook):
    distances = np.array([np.linalg.norm(np.float64(x) - word) for word in codebook.words])
    return softmax(-(distances ** (2 if codebook.squared else 1)) / codebook.bandwidth)


def patterns(count, length=24):
    """Rows in [0, 1] that mix five shapes."""
    random = np.random.default_rng(0)
    return unit(random.random((count, 5)) ** 3 @ random.random((5, length)) ** 4)


@given(seeds, st.floats(0, 3))
def test_gradients_are_the_slopes_of_equation_7(seed, sparsity):
    random = np.random.default_rng(seed)
    inputs = random.random((5, 4))
    parameters = [random.normal(size=shape) for shape in [(4, 3), 3, (3, 4), 4]]
    slopes = gradients(Layer(*parameters[:2]), Layer(*parameters[2:]), inputs, inputs, sparsity)
    for which, slope in enumerate(slopes):
        step = 1e-6 * random.normal(size=slope.shape)
        ahead, behind = (
            equation_7(
                inputs, *(p + sign * step if n == which else p for n, p in enumerate(parameters)), sparsity
            )
            for sign in (1, -1)
        )
        assert (ahead - behind) / 2 == pytest.approx((slope * step).sum(), abs=1e-11)


def test_an_auto_encoder_reconstructs_from_codes_near_rho_and_lambda_draws_them_nearer():
    inputs = patterns(2_000)
    (loose, decoder), (tight, _) = train_autoencoder(inputs), train_autoencoder(inputs, 1.5)
    assert np.mean((decoder(loose(inputs)) - inputs) ** 2) < 0.15 * inputs.var(axis=0).mean()
    assert loose(inputs).mean() == pytest.approx(RHO, abs=0.015)
    assert tight(inputs).std() < 0.7 * loose(inputs).std()


@given(seeds, st.floats(0.1, 10), st.booleans())
def test_codes_are_equation_11(seed, bandwidth, squared):
    words, vectors = np.random.default_rng(seed).random((2, 7, 5), np.float32)
    codebook = KernelCodebook(words, bandwidth, squared)
    expected = np.array([equation_11(x, codebook) for x in vectors])
    assert codebook.encode(vectors) == pytest.approx(expected, abs=1e-4)


def test_a_vector_far_from_every_word_goes_to_the_nearest():
    codebook = KernelCodebook(np.eye(3, dtype=np.float32), 1e-4)
    assert codebook.encode(np.float32([[0, 900, 0]]))[0] == pytest.approx([0, 1, 0])


def test_kmeans_reports_the_error_of_its_centres_even_when_it_subsamples():
    vectors = patterns(6_000)
    centres, error = kmeans(vectors, 8)
    assert error == pytest.approx(((vectors[:, None] - centres) ** 2).sum(axis=2).min(axis=1).mean(), rel=0.1)


@pytest.fixture(scope="module")
def model():
    return fit(Recipe(axes=6, words=30), patterns(1_500))


@pytest.mark.parametrize(("pooling", "pool"), [("max", np.max), ("average", np.mean)])
def test_the_hierarchy_is_equations_8_to_11_point_by_point(model, pooling, pool):
    model, descriptors, codes = (
        replace(model, recipe=replace(model.recipe, pooling=pooling)),
        patterns(170),
        [],
    )
    (w1, b1), (w2, b2) = model.encoders
    for d in descriptors:
        y1 = expit(d @ w1 + b1)
        x = np.concatenate([d, y1, expit(y1 @ w2 + b2)]) @ model.axes
        v = equation_11(x, model.codebooks[0])
        codes.append([v, equation_11(x - model.codebooks[0].words.T @ v, model.codebooks[1])])
    expected = np.concatenate([np.sqrt(half / half.sum() / 2) for half in pool(codes, axis=0)])
    assert model.encode(descriptors) == pytest.approx(expected, abs=1e-3)


def test_a_hierarchy_survives_being_saved(model):
    restored = Hierarchy.from_arrays(model.recipe, model.to_arrays())
    assert restored.encode(patterns(20)) == pytest.approx(model.encode(patterns(20)), abs=1e-6)


def test_identical_descriptors_give_a_finite_model():
    model = fit(Recipe(layers=1, axes=6, words=10), patterns(1).repeat(300, axis=0))
    assert np.linalg.norm(model.encode(patterns(20))) == pytest.approx(1)
