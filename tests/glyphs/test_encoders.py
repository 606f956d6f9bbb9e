from dataclasses import replace

import numpy as np
import pytest

from inkseek.engine.confidence import Calibration, judge
from inkseek.engine.parts import Parts
from inkseek.engine.representations.base import Query
from inkseek.engine.representations.glyph import Glyph
from inkseek.engine.representations.liu import Liu
from inkseek.errors import InvalidArgument
from inkseek.evaluation.liu import precision_at_recalls
from inkseek.inference.bundle import SHIPPED, Bundle, file_digest
from inkseek.jobs.datasets import read_rows
from inkseek.jobs.glyph_sets import Glyphs, is_unseen, isobs_parts
from inkseek.jobs.training.augment import carving, rubbing, sheet
from inkseek.preprocess.glyph import marks
from inkseek.preprocess.service import Kind

GLYPH, LIU = (kind(Parts(), Bundle(SHIPPED / kind.shipped)) for kind in (Glyph, Liu))
both = pytest.mark.parametrize("encoder", [GLYPH, LIU], ids=["glyph", "liu"])


def scores(encoder, picture, vectors):
    return encoder.score(encoder.probe(Query(Kind.GLYPHS, picture)), vectors)


@both
def test_the_bundle_matches_its_record(encoder):
    bundle = encoder.bundle
    assert bundle.record["files"] == {"encoder.onnx": file_digest(bundle.folder / "encoder.onnx")}


@both
def test_a_vector_has_unit_length_and_ignores_its_batch(encoder, write):
    pictures = [write(character) for character in range(5)]
    together = encoder.encode(pictures)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.vstack([encoder.encode([picture]) for picture in pictures]) == pytest.approx(together, abs=1e-5)


@both
def test_an_invented_script_is_recognised_from_one_example(encoder, write):
    vectors, labels = encoder.encode([write(character) for character in range(20)]), np.arange(20)
    prior = Calibration(**encoder.bundle.record["calibration"])
    verdicts = [
        judge(scores(encoder, write(character, 1), vectors), labels, prior) for character in range(40)
    ]
    assert np.mean([verdict.labels[0] for verdict in verdicts[:20]] == labels) >= 0.9
    unknown = [verdict.unknown for verdict in verdicts]
    assert np.median(unknown[20:]) > 5 * np.median(unknown[:20])


@both
def test_words_and_photos_are_not_read(encoder, write):
    assert encoder.probe(Query(Kind.GLYPHS, text="horse")) is None
    with pytest.raises(InvalidArgument, match="photo"):
        encoder.encode([replace(write(0), kind=Kind.PHOTOS, ink=None)])


def test_a_mirror_image_comes_second_only_to_the_glyph_itself(write):
    glyph = write(0)
    vectors = GLYPH.encode([glyph, replace(glyph, ink=glyph.ink[:, ::-1].copy()), write(1), write(2)])
    itself, mirrored, *others = scores(GLYPH, glyph, vectors)
    assert itself > mirrored > max(others) + 0.2


@pytest.mark.parametrize("surface", [rubbing, carving])
def test_worn_glyphs_find_their_clean_forms(surface, write):
    clean, rng = [write(character) for character in range(30)], np.random.default_rng(0)
    worn = [replace(glyph, ink=marks(surface(sheet(glyph.ink), rng))) for glyph in clean]
    found = (GLYPH.encode(worn) @ GLYPH.encode(clean).T).argmax(axis=1)
    assert (found == np.arange(30)).mean() > 0.6


def test_real_rubbings_find_their_character(data):
    gallery, queries = (
        Glyphs.read(read_rows(data, "oracle_mnist", split=split)[:300]) for split in ("gallery", "dev")
    )
    nearest = queries.scores(GLYPH, gallery.vectors(GLYPH)).argmax(axis=1)
    assert (gallery.labels[nearest] == queries.labels).mean() > 0.68


def test_shipped_models_learn_from_no_test_image_and_no_unseen_character(data):
    learnt, held_out = isobs_parts(data)
    assert {row["split"] for row in learnt + held_out} == {"train"}
    assert not any(is_unseen(row["label"]) for row in learnt)
    assert len({row["label"] for row in held_out if is_unseen(row["label"])}) > 50


def test_precision_is_taken_where_each_recall_is_first_reached():
    hits = np.array([[True, False, False, True], [False] * 4])
    assert precision_at_recalls(hits).tolist() == [1] * 5 + [0.5] * 5
