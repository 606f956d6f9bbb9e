"""From a query's scores against labelled items to the probability of each label, or of none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkseek.arrays import Floats, Integers, best_first, softmax

UNKNOWN_SHARE = 0.05
"""How often a query is assumed to be of a label that the collection lacks."""
_RIVALS = 100
"""Only a probe's nearest labels enter a fit."""

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Calibration:
    """A label's evidence is `sharpness * best score + pooling * log(near examples)`."""

    sharpness: float = 20.0
    pooling: float = 0.5
    reach: float = 20.0
    """An example counts as `exp(-reach * gap)` of a near one, by its gap to the label's best score."""
    threshold: float = 0.3
    """The best score at which a query is as likely to be unknown as known."""
    steepness: float = 15.0
    """How fast the log odds of being known rise with the best score."""


@dataclass(frozen=True)
class Verdict:
    """The confidences of all labels and `unknown` sum to one."""

    labels: Integers
    """Best first."""
    confidences: Floats
    unknown: float

    @property
    def rejected(self) -> bool:
        """Whether "not in this collection" is likelier than any one label."""
        return self.unknown > self.confidences.max(initial=0)


def judge(scores: Floats, labels: Integers, calibration: Calibration, top: int = 100) -> Verdict:
    """`labels` numbers each item's label. Items with a negative label or a score of -inf are left out."""
    names, features = _evidence(scores, labels, calibration.reach)
    if not len(names):
        return Verdict(names, np.zeros(0, np.float32), 1.0)
    evidence = features @ np.array([calibration.sharpness, calibration.pooling], np.float32)
    log_odds = calibration.steepness * (float(features[:, 0].max()) - calibration.threshold)
    unknown = float(np.exp(-np.logaddexp(0, log_odds)))
    order = best_first(evidence, top)
    return Verdict(names[order], softmax(evidence)[order] * (1 - unknown), unknown)


def calibrate(scores: Floats, probe_labels: Integers, labels: Integers, prior: Calibration) -> Calibration:
    """Fit to (probes, items) `scores`, in which a probe's own entry and its duplicates are -inf.

    Each probe is a known query as it stands, and an unknown one once its label is left out.
    The fewer probes have a second example, the closer the result stays to `prior`.
    """
    own = probe_labels[:, None] == labels
    with_own = scores.max(axis=1, where=own & (labels >= 0), initial=-np.inf)
    without = scores.max(axis=1, where=~own & (labels >= 0), initial=-np.inf)
    usable = np.isfinite(with_own) & np.isfinite(without)
    if not usable.any():
        return prior
    ranking = _fit_ranking(scores[usable], probe_labels[usable], labels, prior)
    return Calibration(
        *ranking, *_fit_rejection(np.maximum(with_own, without)[usable], without[usable], prior)
    )


def _evidence(scores: Floats, labels: Integers, reach: float) -> tuple[Integers, Floats]:
    """The labels present, and each one's (best score, log of near examples)."""
    kept = (labels >= 0) & np.isfinite(scores)
    scores, labels = scores[kept].astype(np.float32, copy=False), labels[kept]
    best = np.full(labels.max(initial=-1) + 1, -np.inf, np.float32)
    np.maximum.at(best, labels, scores)
    near = np.bincount(labels, np.exp(reach * (scores - best[labels])))
    names = np.flatnonzero(near)
    return names, np.stack([best[names], np.log(near[names])], axis=1, dtype=np.float32)


def _fit_ranking(scores: Floats, truths: Integers, labels: Integers, prior: Calibration) -> list[float]:
    """Sharpness, pooling and reach."""
    start, spread = np.array([prior.sharpness, prior.pooling]), np.array([prior.sharpness / 2, 0.5])
    fits = []
    for factor in (0.5, 1, 2):
        reach = prior.reach * factor
        choices = np.zeros((len(scores), _RIVALS, 2))
        offered = np.zeros(choices.shape[:2], bool)
        for probe, truth in enumerate(truths):
            names, features = _evidence(scores[probe], labels, reach)
            order = best_first(np.where(names == truth, np.inf, features[:, 0]), _RIVALS)
            choices[probe, : len(order)], offered[probe, : len(order)] = features[order], True
        loss, (sharpness, pooling) = _choice_model(choices, offered, np.ones(len(scores)), start, spread)
        fits.append(
            [loss + 3 * (factor != 1), max(sharpness, prior.sharpness / 20), max(pooling, 0.0), reach]
        )
    return min(fits)[1:]


def _fit_rejection(known: Floats, unknown: Floats, prior: Calibration) -> tuple[float, float]:
    """Threshold and steepness, from the best scores of known and of unknown queries."""
    signs = np.repeat([1, -1], len(known))
    choices = np.zeros((len(signs), 2, 2))
    choices[:, 0] = np.stack([signs * (np.concatenate([known, unknown]) - prior.threshold), signs], axis=1)
    weights = np.where(signs > 0, 1 - UNKNOWN_SHARE, UNKNOWN_SHARE)
    start, spread = np.array([prior.steepness, 0]), np.array([prior.steepness / 3, 2])
    steepness, shift = _choice_model(choices, np.ones((len(signs), 2), bool), weights, start, spread)[1]
    steepness = max(steepness, prior.steepness / 20)
    return prior.threshold - shift / steepness, steepness


def _choice_model(
    choices: Doubles, offered: NDArray[np.bool_], weights: Doubles, start: Doubles, spread: Doubles
) -> tuple[float, list[float]]:
    """The loss and coefficients of a softmax that picks the first of (cases, choices, features).

    Newton's method, under a normal prior with mean `start` and deviation `spread`.
    """
    choices = (choices - choices[:, :1]) * spread

    def assess(offset: Doubles) -> tuple[float, Doubles]:
        logits = np.where(offered, choices @ (start / spread + offset), -np.inf)
        highest = logits.max(axis=1)
        odds = np.exp(logits - highest[:, None])
        totals = odds.sum(axis=1)
        return float(weights @ (highest + np.log(totals)) + offset @ offset / 2), odds / totals[:, None]

    offset, pace = np.zeros(len(start)), 1.0
    loss, shares = assess(offset)
    for _ in range(40):
        weighted = choices * shares[..., None]
        means = weighted.sum(axis=1)
        second = np.tensordot(weighted * weights[:, None, None], choices, ([0, 1], [0, 1]))
        curvature = second - (means.T * weights) @ means + np.eye(len(start))
        step = pace * np.linalg.solve(curvature, weights @ means + offset)
        if np.abs(step).max() < 1e-3:
            break
        if (trial := assess(offset - step))[0] < loss:
            offset, (loss, shares), pace = offset - step, trial, min(1, 2 * pace)
        else:
            pace /= 4
    return loss, (start + offset * spread).tolist()
