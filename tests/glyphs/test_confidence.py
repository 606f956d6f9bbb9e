import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkseek.arrays import unit
from inkseek.engine.confidence import Calibration, calibrate, judge
from inkseek.evaluation.metrics import calibration_error

PRIOR = Calibration()


def examples(labels, seed, noise=1.5):
    centres = np.random.default_rng(0).normal(size=(200, 32))
    return unit(centres[labels] + np.random.default_rng(seed).normal(0, noise, (len(labels), 32)))


def fitted(vectors, labels):
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -np.inf)
    return calibrate(scores, labels, labels, PRIOR)


@given(st.lists(st.tuples(st.floats(-50, 50), st.integers(-1, 9)), max_size=30))
def test_a_verdict_is_a_ranked_distribution_over_the_labels_present(items):
    scores, labels = np.array([s for s, _ in items], np.float32), np.array([n for _, n in items], np.int64)
    verdict = judge(scores, labels, PRIOR)
    assert sorted(verdict.labels) == sorted(set(labels) - {-1})
    assert (np.diff(verdict.confidences) <= 0).all()
    assert verdict.confidences.sum() + verdict.unknown == pytest.approx(1, abs=1e-4)


def test_confidence_is_calibrated_and_pooling_beats_the_nearest_example():
    labels, truths = np.repeat(np.arange(38), 20), np.tile(np.arange(40), 60)
    gallery = examples(labels, 1)
    calibration, scores = fitted(gallery, labels), examples(truths, 2) @ gallery.T
    verdicts = [judge(row, labels, calibration) for row in scores]
    correct = [verdict.labels[0] for verdict in verdicts] == truths
    assert calibration_error([verdict.confidences[0] for verdict in verdicts], correct) < 0.06
    assert correct.mean() > (labels[scores.argmax(axis=1)] == truths).mean() + 0.05
    assert Calibration(**json.loads(json.dumps(asdict(calibration)))) == calibration


def test_a_new_label_is_rejected_until_it_has_one_example():
    labels = np.repeat(np.arange(20), 30)
    gallery = examples(labels, 1, noise=0.5)
    calibration, (query, first) = fitted(gallery, labels), examples([150, 150], 2, noise=0.5)
    assert judge(gallery @ query, labels, calibration).rejected
    verdict = judge(np.vstack([gallery, first]) @ query, np.append(labels, 150), calibration)
    assert verdict.labels[0] == 150
    assert not verdict.rejected


@pytest.mark.parametrize("labels", [np.arange(30), np.zeros(30, int), np.full(30, -1), np.arange(0)])
def test_without_both_pairs_and_rivals_the_prior_stands(labels):
    assert fitted(examples(labels, 1), labels) == PRIOR


def test_one_pair_barely_moves_the_prior():
    labels = np.append(np.arange(30), 0)
    assert asdict(fitted(examples(labels, 1, noise=0.7), labels)) == pytest.approx(asdict(PRIOR), rel=0.2)
