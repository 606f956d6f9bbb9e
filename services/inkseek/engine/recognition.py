"""Naming a picture from a collection's labelled items."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from inkseek.catalog.filters import AllOf, Has
from inkseek.engine.candidates import UNLABELLED
from inkseek.engine.confidence import judge
from inkseek.engine.ranking import Ranking
from inkseek.engine.search import Hit, Question, Searcher
from inkseek.errors import FailedPrecondition

_VARIANTS = 10


@dataclass(frozen=True)
class Variant:
    number: int
    size: int
    examples: list[Hit]


@dataclass(frozen=True)
class Candidate:
    label: str
    confidence: float
    variants: list[Variant]


@dataclass(frozen=True)
class Recognition:
    candidates: list[Candidate]
    unknown_probability: float
    unknown: bool


def recognize(searcher: Searcher, question: Question, top: int, examples: int) -> Recognition:
    """The `top` labels, each with up to `examples` items of its nearest variants."""
    question = replace(question, shape_weight=0)
    if searcher.view.whole(searcher.collection) is None:
        # Unlabelled items must not crowd the labelled ones out of the candidates.
        labelled = Has("label")
        question = replace(question, where=AllOf((question.where, labelled)) if question.where else labelled)
    query, probes = searcher.understand(question)
    ranking = searcher.rank(question, query, [probes[0]] + [None] * (len(probes) - 1), 10 * top)
    known = ranking.candidates
    if not (known.eligible & (known.labels != UNLABELLED)).any():
        raise FailedPrecondition(
            "NO_LABELS",
            f"{searcher.collection.name!r} has no labelled item to compare with; "
            "in a folder, an image's label is the name of its subfolder",
        )
    verdict = judge(ranking.total, known.labels, searcher.labels.calibration(searcher.collection), top)
    candidates = [
        Candidate(known.label_names[label], confidence, _variants(searcher, ranking, label, examples))
        for label, confidence in zip(verdict.labels.tolist(), verdict.confidences.tolist(), strict=True)
    ]
    return Recognition(candidates, verdict.unknown, verdict.rejected)


def _variants(searcher: Searcher, ranking: Ranking, label: int, examples: int) -> list[Variant]:
    if not examples:
        return []
    known = ranking.candidates
    numbers = searcher.labels.variants(searcher.collection, known.label_names[label])
    members = np.flatnonzero(known.eligible & (known.labels == label))
    nearest: dict[int, list[int]] = {}
    for row in members[np.argsort(-ranking.total[members], kind="stable")].tolist():
        nearest.setdefault(numbers.get(int(known.keys[row]), 1), []).append(row)
    shown = {number: rows[:examples] for number, rows in list(nearest.items())[:_VARIANTS]}
    hits = searcher.hits(ranking, [row for rows in shown.values() for row in rows])
    sizes = Counter(numbers.values())
    return [
        Variant(number, sizes[number], [replace(hits[row], variant=number) for row in rows if row in hits])
        for number, rows in shown.items()
    ]
