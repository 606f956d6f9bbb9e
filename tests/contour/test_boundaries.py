import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkseek.contour import boundaries, cues
from inkseek.contour.maps import ORIENTATIONS, SIDE
from inkseek.contour.service import LocalContours
from inkseek.jobs.training.boundaries import fit_detector


def plain_half_disc_gradient(histograms, y, x, turn):
    """Half the sum of (g - h)^2 / (g + h), for the normalised histograms g and h of the disc's halves."""
    reach = cues.RADIUS
    padded = np.pad(histograms, ((0, 0), (reach, reach), (reach, reach)), "symmetric")
    halves = np.zeros((2, len(histograms)))
    for down in range(-reach, reach + 1):
        for right in range(-reach, reach + 1):
            if 0 < down**2 + right**2 <= reach**2 + 1:
                steps = (round(np.arctan2(down, right) / np.pi * ORIENTATIONS) - turn) % (2 * ORIENTATIONS)
                share = 0.5 if steps % ORIENTATIONS == 0 else float(steps < ORIENTATIONS)
                halves += np.outer([share, 1 - share], padded[:, reach + y + down, reach + x + right])
    g, h = halves / halves.sum(axis=1, keepdims=True)
    return ((g - h) ** 2 / (g + h + 1e-12)).sum() / 2


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 5), st.integers(0, 1000))
def test_half_disc_gradient_is_the_chi_squared_distance(height, width, bins, seed):
    random = np.random.default_rng(seed)
    histograms = random.dirichlet(np.full(bins, 0.3), (height, width)).transpose(2, 0, 1).astype(np.float32)
    fast = cues.half_disc_gradient(histograms)
    for y, x in [(0, 0), (height - 1, width - 1), *random.integers((height, width), size=(3, 2))]:
        slow = [plain_half_disc_gradient(histograms, y, x, turn) for turn in range(ORIENTATIONS)]
        np.testing.assert_allclose(fast[:, y, x], slow, atol=1e-3)


def test_each_pixel_gets_its_nearest_texton():
    lab = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    textons = boundaries.shipped_detector().textons
    nearest = [np.linalg.norm(textons - response, axis=1).argmin() for response in cues.filter_responses(lab)]
    assert cues.texton_map(lab, textons).ravel().tolist() == nearest


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 110, 160])
@pytest.mark.parametrize("colours", [((60, 60, 60), (200, 200, 200)), ((220, 70, 70), (0, 150, 0))])
def test_a_step_in_brightness_or_colour_gives_one_thin_line_along_it(degrees, colours):
    angle = np.radians(degrees)
    y, x = np.indices((2 * SIDE, 2 * SIDE)) - SIDE + 0.5
    photo = np.array(colours, np.uint8)[(y * np.cos(angle) > x * np.sin(angle)).astype(int)]
    tracing = LocalContours().trace(photo)
    rows, columns = np.nonzero(tracing.strength > 0.5)
    assert 0.9 * SIDE < len(rows) < 2.1 * SIDE
    assert np.abs((rows - 99.5) * np.cos(angle) - (columns - 99.5) * np.sin(angle)).max() < 1.5
    assert np.median(np.abs(np.sin(tracing.orientation[rows, columns] - angle))) < 0.1


def test_only_the_texture_cue_sees_stripes_turn():
    y, x = np.indices((SIDE, SIDE))
    stripes = (np.where(x < SIDE // 2, x, y) // 2 % 2 * 120 + 60).astype(np.uint8)
    lab = boundaries.to_lab(np.dstack([stripes] * 3))
    upright = ORIENTATIONS // 2
    texture = cues.texture_gradient(lab, boundaries.shipped_detector().textons)[-1][upright, 25]
    assert texture[24:26].min() > 0.5 > 10 * texture[[10, 40]].max()
    assert cues.brightness_gradient(lab)[-1][upright, 25, 24:26].max() < 0.05


def test_fitting_learns_the_boundaries_that_were_drawn():
    random = np.random.default_rng(0)

    def scene():
        disc = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), random.integers(70, 130, 2).tolist(), 50, 1, -1)
        photo = (disc[..., None] * 90 + random.integers(40, 100, (SIDE, SIDE, 3))).astype(np.uint8)
        return photo, [cv2.morphologyEx(disc, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0]

    detector = fit_detector(*zip(*(scene() for _ in range(4)), strict=True))
    photo, (rim,) = scene()
    found = boundaries.boundary_probability(photo, detector)[0] > 0.5
    assert found.sum() > 250
    assert rim[found].mean() > 0.9
