import subprocess
import sys

import cv2
import numpy as np
import pytest

from inkseek.engine.parts import Parts
from inkseek.engine.representations.arop import Arop, Arp
from inkseek.engine.representations.base import Query
from inkseek.engine.representations.outline import Outline
from inkseek.preprocess.service import Kind, Picture

each_representation = pytest.mark.parametrize("kind", [Arop, Arp, Outline])


def as_photo(grey):
    return Picture(Kind.PHOTOS, np.dstack([grey] * 3))


def as_sketch(ink):
    return Picture(Kind.SKETCHES, np.dstack([255 - ink] * 3), ink)


def polygon(sides, pen):
    points = cv2.ellipse2Poly((128, 128), (105, 105), 0, 0, 360, 360 // sides)
    canvas = np.zeros((256, 256), np.uint8)
    return cv2.polylines(canvas, [points], True, 255, pen) if pen else cv2.fillPoly(canvas, [points], 255)


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


AWKWARD = {
    "black": np.zeros((64, 64), np.uint8),
    "flat": np.full((64, 90), 200, np.uint8),
    "no salient region": np.repeat([[0, 255]], 50, axis=1).repeat(80, axis=0).astype(np.uint8),
    "a dot": np.pad(np.full((1, 1), 255, np.uint8), 300),
    "one pixel": np.full((1, 1), 255, np.uint8),
    "very wide": noise(1, 5000),
    "very tall": noise(5000, 2),
}


@each_representation
@pytest.mark.parametrize("make", [as_photo, as_sketch])
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.filterwarnings("error")
def test_awkward_pictures_give_finite_vectors_and_scores(kind, make, name):
    representation, picture = kind(Parts()), make(AWKWARD[name])
    vectors = representation.encode([picture]).astype(np.float16).astype(np.float32)
    assert np.isfinite(vectors).all()
    assert np.isfinite(representation.score(representation.probe(Query(Kind.PHOTOS, picture)), vectors)).all()


@each_representation
@pytest.mark.parametrize("target", [Kind.PHOTOS, Kind.SKETCHES])
def test_a_sketch_finds_its_shape_and_never_a_flat_picture(kind, target):
    representation, shapes = kind(Parts()), (3, 4, 36)
    items = [as_photo(polygon(n, 0)) if target is Kind.PHOTOS else as_sketch(polygon(n, 5)) for n in shapes]
    vectors = representation.encode([*items, as_photo(AWKWARD["flat"])])
    assert vectors.dtype == np.float32
    assert not vectors[-1].any()
    for place, sides in enumerate(shapes):
        probe = representation.probe(Query(target, as_sketch(polygon(sides, 2))))
        assert representation.score(probe, vectors).argmax() == place
        assert (representation.coarse_probe(probe) @ representation.coarse(vectors).T).max(
            0
        ).argmax() == place


@each_representation
def test_words_alone_give_no_probe(kind):
    assert kind(Parts()).probe(Query(Kind.PHOTOS, text="a boot")) is None


def test_outlines_and_sketch_tracings_do_not_load_numba():
    script = """
import sys, numpy
import inkseek.engine.representations.arop
from inkseek.contour.service import LocalContours
ink = numpy.eye(50, dtype="uint8") * 255
LocalContours().outline(numpy.dstack([ink] * 3)), LocalContours().placements(ink), LocalContours().trace(ink)
sys.exit("numba" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
