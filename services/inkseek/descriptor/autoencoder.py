"""The mid-level representation: sparse auto-encoders (section V-B)."""

from typing import NamedTuple

import numpy as np

from inkseek.arrays import Floats

UNITS = 160
RHO = 0.05
LAMBDA = 0.15

_BATCH = 128
_STEPS = 2_500
_RATE = 0.003


class Layer(NamedTuple):
    """An affine map and a sigmoid: the encoder of equation 3, or the decoder of equation 4."""

    weights: Floats
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        # The sigmoid, in a form that cannot overflow.
        return np.asarray(0.5 + 0.5 * np.tanh(0.5 * (inputs @ self.weights + self.bias)))


def gradients(
    encoder: Layer, decoder: Layer, inputs: Floats, targets: Floats, sparsity: float
) -> tuple[Floats, ...]:
    """The slopes of equation 7's mean over a batch, for W1, b1, W2 and b2. `sparsity` is lambda.

    Through a sigmoid, the log-likelihood (5) and the divergence (6) both have the slope output - target.
    """
    codes = encoder(inputs)
    outer = (decoder(codes) - targets) / len(inputs)
    inner = (outer @ decoder.weights.T) * codes * (1 - codes) + sparsity / len(inputs) * (codes - RHO)
    return inputs.T @ inner, inner.sum(axis=0), codes.T @ outer, outer.sum(axis=0)


def train_autoencoder(inputs: Floats, sparsity: float = LAMBDA) -> tuple[Layer, Layer]:
    """The encoder and decoder that minimise equation 7 over rows in [0, 1], by Adam at a falling rate."""
    random = np.random.default_rng(0)
    # Codes vary only slightly about rho, so the encoder learns on standardised inputs and absorbs the scale.
    mean, spread = inputs.mean(axis=0), max(float(inputs.var(axis=0).mean()) ** 0.5, 1e-6)
    start = random.standard_normal((len(mean), UNITS), np.float32) * 0.3 / len(mean) ** 0.5
    encoder = Layer(start, _logit(np.full(UNITS, RHO, np.float32)))
    decoder = Layer(np.zeros_like(start.T), _logit(mean))
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in (*encoder, *decoder)]
    for step in range(1, _STEPS + 1):
        batch = inputs[random.integers(len(inputs), size=_BATCH)]
        slopes = gradients(encoder, decoder, (batch - mean) / spread, batch, sparsity)
        rate = _RATE * (1 - step / _STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for values, slope, (first, second) in zip((*encoder, *decoder), slopes, moments, strict=True):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope * slope - second)
            values -= rate * first / (np.sqrt(second) + 1e-8)
    weights = encoder.weights / spread
    return Layer(weights, encoder.bias - mean @ weights), decoder


def _logit(shares: Floats) -> Floats:
    inside = shares.clip(1e-4, 1 - 1e-4)
    return np.log(inside / (1 - inside))
