"""int8 is for CPUs and float32 for GPUs. Their vectors are close, yet never mixed."""

from contextlib import closing

import numpy as np

from inkseek.arrays import unit
from inkseek.engine.engine import Engine
from inkseek.engine.representations.meaning import square
from inkseek.inference.bundle import Bundle
from inkseek.inference.runtime import OnnxModels
from inkseek.preprocess.service import Kind, LocalPreprocessor
from inkseek.progress import silent
from inkseek.settings import Settings
from tests.support import photo


def pinned(precision):
    with closing(Engine(Settings(model="facebook/dinov2-small", model_precision=precision))) as engine:
        plan = engine.encoders.plan(Kind.PHOTOS, ["meaning"], silent)
    return plan.encodings[0].fingerprint, Bundle(*plan.bundles.values())


def test_float32_takes_batches_under_a_fingerprint_of_its_own():
    fingerprints, (int8, float32) = zip(pinned("int8"), pinned("float32"), strict=True)
    assert fingerprints[0] != fingerprints[1]
    squares = np.stack([square(LocalPreprocessor().read(photo(seed), Kind.PHOTOS)) for seed in (1, 2)])
    models = OnnxModels()

    def embed(bundle, pixels):
        return unit(models.run(bundle, "image", {"pixels": pixels})[0][:, 0])

    batch = embed(float32, squares)
    np.testing.assert_allclose(embed(float32, squares[1:]), batch[1:], atol=1e-5)
    assert embed(int8, squares[1:])[0] @ batch[1] > 0.99
