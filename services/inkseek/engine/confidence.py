"""From a query's scores against labelled items to the probability of each label, or of none."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from inkseek.arrays import Floats, Integers, best_first, softmax

UNKNOWN_SHARE = 0.03
"""How often a query is assumed to be of a label that the collection lacks."""
_CAUTION = 5
"""How much worse it is to name an unknown query than to turn a known one away."""
_RIVALS = 100
"""Only a probe's nearest labels enter a fit."""
_AMPLE = 8
"""A probe with fewer fellow examples counts for less. A dictionary lists each form once, so leaving
one out asks more than any real query does."""

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Calibration:
    """A label's evidence is `sharpness * best score + pooling * log(near examples)`."""

    sharpness: float = 30.0
    pooling: float = 0.5
    """At most 1, or a large label would drown a new one."""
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
        """Whether to say "not in this collection" instead of naming the first label."""
        return bool(_CAUTION * self.unknown > self.confidences.max(initial=0))


def judge(scores: Floats, labels: Integers, calibration: Calibration, top: int = 100) -> Verdict:
    """`labels` numbers each item's label. Items with a negative label or a score of -inf are left out."""
    names, features = _features(scores, labels, calibration.reach)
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
    The fewer examples the probes' labels have, the closer the result stays to `prior`.
    """
    scored, own = np.isfinite(scores) & (labels >= 0), probe_labels[:, None] == labels
    fellows = (scored & own).sum(axis=1)
    usable = (fellows > 0) & (scored & ~own).any(axis=1)
    if not usable.any():
        return prior
    scores, truths, weights = (
        scores[usable],
        probe_labels[usable],
        np.minimum(fellows[usable] / _AMPLE, 1) ** 2,
    )
    candidates = [replace(prior, reach=prior.reach * factor) for factor in (1, 0.5, 2)]
    rivals = [_rivals(scores, truths, labels, candidate.reach) for candidate in candidates]
    losses, fits = zip(*map(_fit_ranking, rivals, [weights] * 3, candidates), strict=True)
    # The prior's reach stays unless another is clearly better.
    return _fit_rejection(rivals[0][..., 0], weights, fits[np.argmin(np.add(losses, [0, 3, 3]))])


def _features(scores: Floats, labels: Integers, reach: float) -> tuple[Integers, Floats]:
    """The labels present, and each one's (best score, log of near examples)."""
    kept = (labels >= 0) & np.isfinite(scores)
    scores, labels = scores[kept].astype(np.float32, copy=False), labels[kept]
    best = np.full(labels.max(initial=-1) + 1, -np.inf, np.float32)
    np.maximum.at(best, labels, scores)
    near = np.bincount(labels, np.exp(reach * (scores - best[labels])))
    names = np.flatnonzero(near)
    return names, np.stack([best[names], np.log(near[names])], axis=1, dtype=np.float32)


def _rivals(scores: Floats, truths: Integers, labels: Integers, reach: float) -> Doubles:
    """(probes, labels, features): each probe's own label and then the nearest others, padded with NaN."""
    rivals = np.full((len(truths), _RIVALS, 2), np.nan)
    for probe, truth in enumerate(truths):
        names, features = _features(scores[probe], labels, reach)
        order = best_first(np.where(names == truth, np.inf, features[:, 0]), _RIVALS)
        rivals[probe, : len(order)] = features[order]
    return rivals


def _fit_ranking(rivals: Doubles, weights: Doubles, prior: Calibration) -> tuple[float, Calibration]:
    """The loss, and `prior` with its sharpness and pooling fitted."""
    start, spread = np.array([prior.sharpness, prior.pooling]), np.array([prior.sharpness / 5, 0.3])
    loss, (sharpness, pooling) = _choice_model(rivals, weights, start, spread)
    if not 0 <= pooling <= 1:
        start[1], spread[1] = np.clip(pooling, 0, 1), 1e-6
        loss, (sharpness, _) = _choice_model(rivals, weights, start, spread)
        pooling = float(start[1])
    return loss, replace(prior, sharpness=max(sharpness, prior.sharpness / 20), pooling=pooling)


def _fit_rejection(best: Doubles, weights: Doubles, prior: Calibration) -> Calibration:
    """`prior` with its threshold and steepness fitted, to the `best` score of each probe's rivals."""
    signs = np.repeat([1, -1], len(best))
    known, unknown = best[:, :2].max(axis=1), best[:, 1]
    choices = np.zeros((len(signs), 2, 2))
    choices[:, 0] = np.stack([signs * (np.concatenate([known, unknown]) - prior.threshold), signs], axis=1)
    weights = np.outer([1 - UNKNOWN_SHARE, UNKNOWN_SHARE], weights).ravel()
    start, spread = np.array([prior.steepness, 0]), np.array([prior.steepness / 3, 2])
    steepness, shift = _choice_model(choices, weights, start, spread)[1]
    steepness = max(steepness, prior.steepness / 20)
    return replace(prior, threshold=prior.threshold - shift / steepness, steepness=steepness)


def _choice_model(
    choices: Doubles, weights: Doubles, start: Doubles, spread: Doubles
) -> tuple[float, list[float]]:
    """The loss and coefficients of a softmax that picks the first of (cases, choices, features).

    Newton's method, under a normal prior with mean `start` and deviation `spread`. NaN pads the choices.
    """
    offered = ~np.isnan(choices[..., 0])
    choices = np.nan_to_num(choices - choices[:, :1]) * spread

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
