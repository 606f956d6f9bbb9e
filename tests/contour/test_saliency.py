import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inkseek.contour import saliency
from inkseek.contour.segmentation import STEPS_PER_UNIT, segment

seeds = st.integers(0, 1000)


def plain_segment(image, scale, smallest):
    """Felzenszwalb and Huttenlocher's algorithm 1, then their merging of small regions."""
    places = list(np.ndindex(image.shape[:2]))
    pairs = [(p, q) for p in places for q in places if p < q and np.abs(np.subtract(p, q)).max() == 1]
    edges = sorted((int(np.linalg.norm(image[p] - image[q]) * STEPS_PER_UNIT), p, q) for p, q in pairs)
    labels = np.arange(len(places)).reshape(image.shape[:2])
    internal = np.zeros(len(places))
    for weight, p, q in edges:
        limits = [
            internal[labels[at]] + scale * STEPS_PER_UNIT / (labels == labels[at]).sum() for at in (p, q)
        ]
        if labels[p] != labels[q] and weight <= min(limits):
            labels[labels == labels[q]] = labels[p]
            internal[labels[p]] = weight
    for _, p, q in edges:
        if min((labels == labels[at]).sum() for at in (p, q)) < smallest:
            labels[labels == labels[q]] = labels[p]
    return labels


@given(st.integers(1, 7), st.integers(1, 7), st.integers(1, 80), st.integers(1, 5), seeds)
def test_segmentation_follows_the_published_algorithm(height, width, scale, smallest, seed):
    image = np.random.default_rng(seed).integers(50, size=(height, width, 3)).astype(np.float32)
    fast, slow = segment(image, scale, smallest).ravel(), plain_segment(image, scale, smallest).ravel()
    assert ((fast[:, None] == fast) == (slow[:, None] == slow)).all()
    assert set(fast) == set(range(fast.max() + 1))


@given(seeds)
def test_region_contrast_is_chengs_sum_over_regions_and_colours(seed):
    random = np.random.default_rng(seed)
    regions = random.permutation(np.arange(30) % 4).reshape(5, 6)
    colours, palette = random.integers(3, size=(5, 6)), random.random((3, 3)) * 100
    places = [(np.argwhere(regions == region) + 0.5) / regions.shape - 0.5 for region in range(4)]
    slow = np.zeros(4)
    for k, i in np.ndindex(4, 4):
        if k != i:
            mine, theirs = palette[colours[regions == k]], palette[colours[regions == i]]
            contrast = np.mean([np.linalg.norm(a - b) for a in mine for b in theirs])
            apart = np.sum((places[k].mean(axis=0) - places[i].mean(axis=0)) ** 2)
            central = np.exp(-9 * np.sum(np.abs(places[k]).mean(axis=0) ** 2))
            slow[k] += central * np.exp(-apart / 0.4) * len(theirs) * contrast
    counts = np.array([np.bincount(colours[regions == region], minlength=3) for region in range(4)])
    distances = np.linalg.norm(palette[:, None] - palette, axis=-1)
    np.testing.assert_allclose(saliency.region_contrast(regions, counts, distances), slow, rtol=1e-4)


def test_a_rare_colour_takes_the_nearest_frequent_one():
    pixels = np.zeros((10, 10, 3), np.uint8)
    pixels[:5], pixels[5:], pixels[9, 9] = (250, 0, 0), (0, 0, 250), (200, 30, 30)
    colours, palette = saliency.quantise_colours(pixels)
    assert len(palette) == 2
    assert colours[9, 9] == colours[0, 0] != colours[5, 0]


def test_smoothing_mixes_only_similar_colours():
    palette = np.array([0.0, 1, 100, 101])
    distances = np.abs(palette[:, None] - palette)
    smoothed = saliency.smooth_in_colour_space(np.array([1.0, 1, 0, 0]), np.ones(4), distances)
    np.testing.assert_allclose(smoothed, [1, 1, 0, 0])


def test_a_red_ball_on_grass_under_sky_is_the_salient_region():
    photo = np.full((200, 200, 3), (40, 140, 50), np.uint8)
    photo[:60] = (120, 170, 240)
    ball = cv2.circle(np.zeros((200, 200), np.uint8), (80, 120), 35, 1, -1) > 0
    photo[ball] = (220, 30, 30)
    region = saliency.salient_region(saliency.saliency_map(photo))
    assert (region & ball).sum() / (region | ball).sum() > 0.85


def test_nothing_is_salient_when_every_region_runs_along_the_border():
    photo = np.zeros((200, 200, 3), np.uint8)
    photo[:, 100:] = 255
    assert not saliency.saliency_map(photo).any()
