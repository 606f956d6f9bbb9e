from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inkseek.engine.parts import Parts
from inkseek.engine.representations.glyph import Glyph
from inkseek.engine.representations.liu import Liu
from inkseek.errors import Cancelled, InkseekError
from inkseek.inference.bundle import SHIPPED, Bundle
from inkseek.jobs.training import liu, loop
from inkseek.jobs.training.augment import SHEET, sheet, vary
from inkseek.jobs.training.course import Course
from inkseek.jobs.training.glyph import fine_tune
from inkseek.jobs.training.glyph_network import glyph_network
from inkseek.jobs.training.layers import load
from inkseek.jobs.training.sheets import read_sheets

START = Bundle(SHIPPED / "glyph")


@pytest.fixture
def course(write, tmp_path):
    """Four labels with one example each."""
    return Course([write(character) for character in range(4)], list("abcd"), tmp_path, epochs=1)


@pytest.mark.parametrize(
    ("name", "network", "side"),
    [("glyph", glyph_network(), 48), ("liu", torch.nn.Sequential(liu.deep_convolutional_network()), 64)],
)
def test_the_graph_computes_what_the_network_does(name, network, side, write):
    squares, bundle = sheet(write(0).ink)[None, 16 : 16 + side, 16 : 16 + side].copy(), Bundle(SHIPPED / name)
    load(network, bundle.folder / "encoder.onnx")
    expected = network.eval()(torch.from_numpy(squares)).detach().numpy()
    assert Parts().models.run(bundle, "encoder", {"squares": squares})[0] == pytest.approx(expected, abs=2e-3)


def test_fine_tuning_joins_forms_that_share_a_label(course, write):
    def joined(bundle):
        vectors = Glyph(Parts(), bundle).encode([write(character, 99) for character in range(4)])
        products = vectors @ vectors.T
        return products[0, 1] + products[2, 3] - products[:2, 2:].sum() / 2

    pictures = [write(character, hand) for character in range(4) for hand in range(12)]
    bundle = fine_tune(replace(course, pictures=pictures, labels=["a"] * 24 + ["b"] * 24, epochs=12))
    assert joined(bundle) > joined(START) + 0.05
    assert bundle.record["training_data"].startswith(START.record["training_data"])


def test_one_example_a_label_leaves_other_glyphs_much_as_they_were(course, write):
    others = [write(character) for character in range(10, 20)]
    tuned = Glyph(Parts(), fine_tune(replace(course, epochs=None))).encode(others)
    assert (tuned * Glyph(Parts(), START).encode(others)).sum(axis=1).min() > 0.9


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(course, monkeypatch):
    def interrupt(stage, done, total):
        if (stage, done) == ("training", 2):
            raise Cancelled("CANCELLED", "stop")

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    course, steps = replace(course, epochs=72), []
    unbroken = fine_tune(replace(course, folder=course.folder / "other"))
    with pytest.raises(Cancelled):
        fine_tune(replace(course, progress=interrupt))
    resumed = fine_tune(replace(course, progress=lambda *step: steps.append(step)))
    assert [step for step in steps if step[0] == "training"] == [("training", 3, 3)]
    assert resumed.id == unbroken.id


def test_a_changed_course_does_not_resume_an_old_checkpoint(course):
    changes = [
        {},
        {"labels": list("abcc")},
        {"epochs": 2},
        {"pictures": course.pictures[::-1]},
        {"start": START},
    ]
    assert len({read_sheets(replace(course, **change)).checkpoints for change in changes}) == len(changes)


def test_duplicates_and_blanks_are_left_out(course):
    first, second = course.pictures[:2]
    blank = replace(first, ink=np.zeros_like(first.ink))
    sheets = read_sheets(replace(course, pictures=[first, first, second, blank], labels=list("aabc")))
    assert sheets.characters.tolist() == [0, 1]


@pytest.mark.parametrize("trainer", [fine_tune, liu.train])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"labels": list("aaaa")}, "TOO_FEW_LABELS"),
        ({"labels": [], "pictures": []}, "TOO_FEW_LABELS"),
        ({"epochs": 0}, "INVALID_EPOCHS"),
        ({"device": "tpu"}, "UNKNOWN_DEVICE"),
        ({"device": "cuda:99"}, "NO_GPU"),
    ],
)
def test_a_course_that_cannot_be_taught_names_the_cause(trainer, change, reason, course):
    with pytest.raises(InkseekError) as raised:
        trainer(replace(course, **change))
    assert raised.value.reason == reason


@pytest.mark.parametrize("start", [None, Bundle(SHIPPED / "liu")])
def test_liu_splits_a_large_label_into_its_forms(start, course, write):
    pictures = [write(character, hand, shake=0.004) for character in range(3) for hand in range(6)]
    bundle = liu.train(replace(course, pictures=pictures, labels=["a"] * 12 + ["b"] * 6, start=start))
    assert bundle.record["variants"] == 3
    assert Liu(Parts(), bundle).encode(pictures).shape == (18, 2048)


@given(st.integers(0, SHEET - 1), st.integers(0, SHEET - 1), st.integers(1, SHEET), st.integers(0, 9999))
def test_any_mark_can_be_varied(x, y, length, seed):
    ink = np.zeros((SHEET, SHEET), np.uint8)
    ink[y, x : x + length] = 255
    varied = vary(sheet(ink), 48, 0.5, np.random.default_rng(seed))
    assert (varied.shape, varied.dtype) == ((48, 48), np.uint8)
