"""Setting examples aside, and measuring a representation on them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkseek.arrays import Floats, Integers
from inkseek.catalog.records import Item
from inkseek.engine.confidence import Calibration, calibrate
from inkseek.engine.labels import scores_against_others
from inkseek.engine.representations.base import Representation

_SHARE = 0.12
_FEWEST = 40
_MOST = 2000


@dataclass(frozen=True)
class Split:
    training: list[Item]
    validation: list[Item]
    left_out: dict[str, int]
    """How many items were not used, by the reason."""

    @property
    def items(self) -> list[Item]:
        return self.validation + self.training

    @property
    def labels(self) -> Integers:
        """Of `items`; negative where there is none."""
        names, codes = np.unique([item.label for item in self.items], return_inverse=True)
        return codes - (names[0] == "")


def split(items: Sequence[Item], *, needs_labels: bool) -> Split:
    """Each image is used once, and each label keeps an example to train on.

    The choice follows the images' digests, so training again validates on what was not trained on before.
    """
    copies = defaultdict(list)
    for item in items:
        if item.label or not needs_labels:
            copies[item.image].append(item)
    agreed = [each for _, each in sorted(copies.items()) if len({item.label for item in each}) == 1]
    distinct = [each[0] for each in agreed]
    kept = {item.label: item.key for item in distinct}
    spare = [item for item in distinct if item.label and item.key != kept[item.label]]
    count = min(max(round(_SHARE * len(spare)), min(_FEWEST, (len(spare) + 1) // 2)), _MOST)
    held = {item.key for item in spare[:count]}
    considered, unambiguous = sum(map(len, copies.values())), sum(map(len, agreed))
    left_out = {
        "unlabelled": len(items) - considered,
        "duplicates": unambiguous - len(distinct),
        "duplicates with other labels": considered - unambiguous,
    }
    training = [item for item in distinct if item.key not in held]
    return Split(training, spare[:count], {reason: number for reason, number in left_out.items() if number})


@dataclass(frozen=True, order=True)
class Accuracy:
    """Of validation items, each searching the training items."""

    top_1: float
    mean_average_precision: float


def accuracy(representation: Representation, vectors: Floats, examples: Split) -> Accuracy:
    """`vectors` are those of `examples.items`."""
    count, labels = len(examples.validation), examples.labels
    firsts, precisions = [], []
    for vector, label in zip(vectors[:count], labels[:count], strict=True):
        scores, relevant = representation.score(vector[None], vectors[count:]), labels[count:] == label
        rivals = np.sort(scores[~relevant & (labels[count:] >= 0)])
        found = np.arange(1, relevant.sum() + 1)
        ranks = found + len(rivals) - rivals.searchsorted(np.sort(scores[relevant])[::-1])
        firsts.append(ranks[0] == 1)
        precisions.append(np.mean(found / ranks))
    return Accuracy(round(float(np.mean(firsts)), 4), round(float(np.mean(precisions)), 4))


def calibration(
    representation: Representation, vectors: Floats, examples: Split, prior: Calibration
) -> Calibration:
    probes = list(range(min(len(examples.validation), 500)))
    labels = examples.labels
    return calibrate(scores_against_others(representation, vectors, probes), labels[probes], labels, prior)
