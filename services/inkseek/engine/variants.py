"""Splitting one character's examples into its variants (Liu and Wang 2020, section III-B)."""

import math

import numpy as np

from inkseek.arrays import Floats, Integers

UNSPLIT = 10
"""A character with no more examples than this is one variant."""
_SAMPLE = 400
"""Clusters are found among this many examples, and the rest join the nearest."""
_ROUNDS = 20


def split_variants(vectors: Floats) -> Integers:
    """Each vector's variant, numbered from the largest. The same vectors always give the same answer.

    Runs k-means++ for each K from 2 to the root of the count, and keeps the best silhouette.
    """
    one_variant = np.zeros(len(vectors), np.int64)
    if len(vectors) <= UNSPLIT:
        return one_variant
    rng = np.random.default_rng(0)
    vectors = np.asarray(vectors, np.float32)
    sample = vectors[rng.permutation(len(vectors))[:_SAMPLE]]
    squared = _squared_distances(sample)
    splits = [k_means(squared, count, rng) for count in range(2, math.isqrt(len(sample)) + 1)]
    splits = [split for split in splits if split.any()]
    if not splits:
        return one_variant
    distances = np.sqrt(squared)
    centres = _shares(max(splits, key=lambda split: silhouette(distances, split))).T @ sample
    nearest = ((centres * centres).sum(axis=1) / 2 - vectors @ centres.T).argmin(axis=1)
    return np.argsort(np.argsort(-np.bincount(nearest), kind="stable"))[nearest]


def k_means(squared: Floats, count: int, rng: np.random.Generator) -> Integers:
    """At most `count` clusters. It reads only squared distances, so long vectors cost nothing more."""
    clusters = squared[:, k_means_plus_plus(squared, count, rng)].argmin(axis=1)
    for _ in range(_ROUNDS):
        shares = _shares(clusters)
        to_members = squared @ shares
        to_centres = to_members - (shares * to_members).sum(axis=0) / 2
        previous, clusters = clusters, to_centres.argmin(axis=1)
        if (clusters == previous).all():
            break
    return np.unique(clusters, return_inverse=True)[1]


def k_means_plus_plus(squared: Floats, count: int, rng: np.random.Generator) -> list[int]:
    """Equation 1: seeds drawn in proportion to their squared distance from earlier ones."""
    seeds = [int(rng.integers(len(squared)))]
    while len(seeds) < count and (gaps := squared[seeds].min(axis=0).astype(float)).any():
        seeds.append(int(rng.choice(len(gaps), p=gaps / gaps.sum())))
    return seeds


def silhouette(distances: Floats, clusters: Integers) -> float:
    """Equations 2 and 3. A sample alone in its cluster counts as zero."""
    rows, sizes = np.arange(len(clusters)), np.bincount(clusters)[clusters]
    means = distances @ _shares(clusters)
    within = means[rows, clusters] * sizes / np.maximum(sizes - 1, 1)
    means[rows, clusters] = np.inf
    between = means.min(axis=1)
    return float(((sizes > 1) * (between - within) / np.maximum(within, between)).mean())


def _shares(clusters: Integers) -> Floats:
    """(samples, clusters): each sample's weight in each cluster's mean."""
    members = clusters[:, None] == np.unique(clusters)
    return (members / members.sum(axis=0)).astype(np.float32)


def _squared_distances(vectors: Floats) -> Floats:
    """Exactly zero between duplicates, whatever the rounding."""
    products = vectors @ vectors.T
    lengths = products.diagonal()[:, None] + products.diagonal()
    squared = lengths - 2 * products
    return np.where(squared > 1e-5 * lengths, squared, 0)
