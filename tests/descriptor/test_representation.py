import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from inkseek.engine.parts import Parts
from inkseek.engine.representations.guo import Guo
from inkseek.errors import Cancelled, FailedPrecondition
from inkseek.inference.bundle import SHIPPED, Bundle, file_digest
from inkseek.jobs.datasets import read_rows
from inkseek.jobs.training.course import Course
from inkseek.jobs.training.guo import train
from inkseek.preprocess.service import Kind, Picture

TRIANGLE = [(0.1, 0.9), (0.5, 0.1), (0.9, 0.9)]
SQUARE = [(0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]
BOW = [(0.1, 0.1), (0.9, 0.9), (0.9, 0.1), (0.1, 0.9)]
SHAPES = [TRIANGLE, SQUARE, BOW]


@pytest.fixture(scope="module")
def guo():
    return Guo(Parts(), Bundle(SHIPPED / "guo"))


def drawn(ink):
    return Picture(Kind.SKETCHES, np.dstack([255 - ink] * 3), ink)


def sketch(corners, side=256, pen=2, margin=0):
    ink = cv2.polylines(
        np.zeros((side, side), np.uint8), [np.int32(np.array(corners) * side)], True, 255, pen
    )
    return drawn(np.pad(ink, (margin, 0)))


def photo(corners):
    pixels = np.full((240, 400, 3), (90, 140, 200), np.uint8)
    return Picture(Kind.PHOTOS, cv2.fillPoly(pixels, [np.int32(np.array(corners) * 240)], (200, 60, 20)))


def nearest(representation, queries, items):
    return (representation.encode(queries) @ representation.encode(items).T).argmax(axis=1).tolist()


def test_the_shipped_bundle_matches_its_record(guo):
    files = guo.bundle.record["files"]
    assert files == {"hierarchy.safetensors": file_digest(guo.bundle.folder / "hierarchy.safetensors")}


def test_a_vector_has_unit_length_in_float16_whatever_its_batch(guo):
    vectors = guo.encode([sketch(shape) for shape in SHAPES])
    assert vectors.shape == (3, 3_000)
    assert np.linalg.norm(np.float32(np.float16(vectors)), axis=1) == pytest.approx(1, abs=1e-3)
    assert (guo.encode([sketch(SQUARE)])[0] == vectors[1]).all()


@pytest.mark.parametrize(
    "change", [{"side": 60}, {"side": 1024, "pen": 1}, {"pen": 12}, {"margin": 300}], ids=str
)
def test_size_pen_and_position_hardly_matter(guo, change):
    changed = guo.encode([sketch(shape, **change) for shape in SHAPES])
    scores = changed @ guo.encode([sketch(shape) for shape in SHAPES]).T
    assert scores.diagonal().min() > 0.85 > scores[~np.eye(3, dtype=bool)].max()


def test_a_sketch_finds_the_photo_of_its_shape(guo):
    assert nearest(guo, [sketch(shape) for shape in SHAPES], [photo(shape) for shape in SHAPES]) == [0, 1, 2]


@pytest.mark.parametrize("shape", [(1, 1), (1, 1024), (1024, 2), (64, 64)])
@pytest.mark.parametrize("content", ["dot", "solid", "noise"])
def test_odd_pictures_give_finite_vectors(guo, shape, content):
    ink = np.full(shape, 255 * (content == "solid"), np.uint8)
    if content == "noise":
        ink = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    ink[0, 0] = 255
    as_drawing, as_photo = guo.encode([drawn(ink), Picture(Kind.PHOTOS, drawn(ink).pixels)])
    assert np.linalg.norm(as_drawing) == pytest.approx(1)
    assert np.isfinite(as_photo).all()


def test_a_flat_image_matches_nothing(guo):
    blank = drawn(np.zeros((80, 120), np.uint8))
    assert not guo.encode([blank, Picture(Kind.PHOTOS, blank.pixels)]).any()


def test_real_glyphs_find_their_own_character(guo, data):
    rows = read_rows(data, "omniglot")[:200]
    vectors = guo.encode([guo.parts.preprocess.read(row["image"], Kind.GLYPHS) for row in rows])
    labels = np.array([row["label"] for row in rows])
    assert len(set(labels)) >= 10
    assert (labels[(vectors @ vectors.T - np.eye(200)).argmax(axis=1)] == labels).mean() > 0.8


def test_encoding_a_sketch_imports_no_heavy_library():
    code = """
import sys, numpy
from inkseek.engine.representations.guo import Guo, Kind, Parts, Picture
ink = numpy.eye(64, dtype="uint8") * 255
Guo(Parts(), Guo.default_bundle(None, None)).encode([Picture(Kind.SKETCHES, ink, ink)])
print(*{"faiss", "numba", "scipy", "skimage", "sklearn", "torch"} & set(sys.modules), end="")
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    pictures = [sketch(shape, pen=pen) for shape in SHAPES for pen in (2, 9)]
    return Course(pictures, [""] * len(pictures), tmp_path_factory.mktemp("whole"))


@pytest.fixture(scope="module")
def trained(course):
    return train(course)


def test_six_pictures_train_a_smaller_model_that_works(trained):
    assert 64 <= trained.record["recipe"]["words"] < 200
    queries, items = ([sketch(shape, side) for shape in SHAPES] for side in (90, 256))
    assert nearest(Guo(Parts(), trained), queries, items) == [0, 1, 2]


def test_a_run_stopped_after_every_stage_ends_with_the_same_bundle(course, trained, tmp_path):
    reports = []

    def stop(stage, done, total):
        reports.append((stage, done))
        if stage != "Gabor descriptors":
            raise Cancelled("STOPPED", "stopped")

    interrupted = replace(course, folder=tmp_path, progress=stop)
    for _ in range(4):
        with pytest.raises(Cancelled):
            train(interrupted)
    assert train(interrupted).id == trained.id
    assert len(reports) == len(set(reports)) == len(course.pictures) + 4


@pytest.mark.parametrize("pictures", [[], [sketch(SQUARE)], [drawn(np.zeros((9, 9), np.uint8))] * 50])
def test_too_little_to_learn_from_is_a_clear_error(pictures, tmp_path):
    with pytest.raises(FailedPrecondition, match="add pictures") as caught:
        train(Course(pictures, [""] * len(pictures), tmp_path))
    assert caught.value.reason == "TOO_FEW_PICTURES"
