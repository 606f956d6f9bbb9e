"""The paper's classifiers, and its join with a neural representation (sections VI-D and VI-E).

Each classifier learns from `train` and its `labels`, and returns a label for each row of `test`.
"""

import numba
import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from inkseek.arrays import Floats, Integers
from inkseek.descriptor.thinning import Mask

_COMPONENTS = 1_000
_GAMMA = 0.7
_BIAS = 0.03
_PASSES = 100
_BLOCK = 128
_TILE = 32


def standardise(vectors: Floats, train: Mask) -> Floats:
    """Give every column the same spread over the rows in `train`, and those rows a typical length of one."""
    fitted = vectors[train]
    return (vectors - fitted.mean(axis=0)) / (fitted.std(axis=0) * vectors.shape[1] ** 0.5 + 1e-12)


def join(neural: Floats, hierarchical: Floats, weight: float = 0.5) -> Floats:
    """Concatenate standardised rows, with the hierarchical part at `weight` times the neural one's length."""
    return np.hstack([neural, weight * hierarchical])


def logistic_regression(train: Floats, labels: Integers, test: Floats, cost: float = 10) -> Integers:
    """Multinomial, on principal components. Damping the strong ones evens the penalty and speeds the fit."""
    components = PCA(min(_COMPONENTS, *train.shape), svd_solver="covariance_eigh").fit(train)
    variances = components.explained_variance_
    damped = variances + 3 * variances.mean()
    scale = (damped * (variances / damped).sum()) ** -0.5
    model = LogisticRegression(C=cost, max_iter=200).fit(components.transform(train) * scale, labels)
    return model.predict(components.transform(test) * scale)


def chi_squared_svm(train: Floats, labels: Integers, test: Floats, cost: float = 5) -> Integers:
    """One against the rest, with the kernel exp(-gamma * distance / mean distance)."""
    # Each word then adds about as much to a distance; the residues' words vary far less than the others.
    balance = train.mean(axis=0) / (train.var(axis=0) + 1e-12)
    train, test = train * balance, test * balance
    kernel, against = chi_squared_distances(train, train), chi_squared_distances(test, train)
    scale = -_GAMMA / kernel.mean()
    for matrix in (kernel, against):
        np.exp(np.multiply(matrix, scale, out=matrix), out=matrix)
    # Descent crawls along the constant part of a kernel, so it is centred. A small one is the bias.
    means = kernel.mean(axis=0)
    for matrix in (kernel, against):
        matrix -= means
        matrix -= matrix.mean(axis=1, keepdims=True)
        matrix /= 1 - means.mean()
        matrix += _BIAS
    classes = np.unique(labels)
    signs = np.where(labels[:, None] == classes, np.float32(1), np.float32(-1))
    return classes[(against @ svm_weights(kernel, signs, cost)).argmax(axis=1)]


def svm_weights(kernel: Floats, signs: Floats, cost: float, tolerance: float = 0.02) -> Floats:
    """Dual coordinate descent on the squared hinge loss, for every column of `signs` (+1 or -1) at once.

    libsvm would read the kernel matrix again for each of hundreds of classes.
    """
    weights, ridge = np.zeros_like(signs), 1 / (2 * cost)
    random = np.random.default_rng(0)
    for _ in range(_PASSES):
        before = weights.copy()
        for block in np.array_split(random.permutation(len(kernel)), len(kernel) // _BLOCK + 1):
            rows = kernel[block]
            shortfalls, local = signs[block] - rows @ weights - ridge * weights[block], rows[:, block]
            steps = np.zeros_like(shortfalls)
            for n, sample in enumerate(block):
                wanted = weights[sample] + (shortfalls[n] - local[n] @ steps) / (local[n, n] + ridge)
                steps[n] = wanted * (wanted * signs[sample] > 0) - weights[sample]
            weights[block] += steps
        if np.linalg.norm(weights - before) <= tolerance * np.linalg.norm(weights):
            break
    return weights


def chi_squared_distances(rows: Floats, columns: Floats) -> Floats:
    """The sum of (a - b)^2 / (a + b), which is a + b - 4 / (1/a + 1/b), for each pair of histograms."""
    inverse_rows, inverse_columns = (np.reciprocal(side.clip(1e-12)) for side in (rows, columns))
    distances = _harmonic_sums(inverse_rows, inverse_columns, rows is columns)
    distances *= -4
    distances += rows.sum(axis=1)[:, None]
    distances += columns.sum(axis=1)
    return distances


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _harmonic_sums(rows: Floats, columns: Floats, symmetric: bool) -> Floats:
    sums = np.empty((len(rows), len(columns)), np.float32)
    # A tile of rows stays in the cache while the columns stream past.
    for top in range(0, len(rows), _TILE):
        for j in range(top if symmetric else 0, len(columns)):
            for i in range(top, min(top + _TILE, len(rows))):
                total = np.float32(0)
                for k in range(rows.shape[1]):
                    total += np.float32(1) / (rows[i, k] + columns[j, k])
                sums[i, j] = total
                if symmetric:
                    sums[j, i] = total
    return sums
