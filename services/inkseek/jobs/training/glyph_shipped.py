"""Trains the shipped glyph encoder: `python -m inkseek.jobs.training.glyph_shipped DATA OUT`."""

from pathlib import Path

import numpy as np
import torch

from inkseek.arrays import Ink
from inkseek.engine.representations.glyph import FACING, IDENTITY, Glyph, ink_of
from inkseek.inference.bundle import Bundle
from inkseek.jobs.datasets import Row, read_rows
from inkseek.jobs.glyph_sets import Glyphs, is_unseen, isobs_parts
from inkseek.jobs.training.augment import sheet
from inkseek.jobs.training.glyph import Examples
from inkseek.jobs.training.glyph_network import MarginLoss, export_encoder, glyph_network
from inkseek.jobs.training.loop import Lessons, fit
from inkseek.jobs.training.shipping import ISOBS, ship
from inkseek.progress import Progress

STEPS = 6500
_OMNIGLOT_SHARE = 0.13
_TRAINING_DATA = f"{ISOBS} and six alphabets of Omniglot (Lake et al. 2015)"


def train(data: Path, folder: Path, progress: Progress) -> Bundle:
    examples = _examples(data)
    torch.manual_seed(0)
    network = glyph_network()
    loss = MarginLoss(network, 0.05 * torch.randn(2 * (examples.characters.max() + 1), IDENTITY + FACING))
    lessons = Lessons("training", STEPS, examples.draw)
    fit(loss, loss.optimisers(pace=1), lessons, folder / "encoder.safetensors", progress)
    export_encoder(network, folder / "bundle")
    return Bundle.seal(folder / "bundle", training_data=_TRAINING_DATA, licence="MIT")


def _examples(data: Path) -> Examples:
    """IsOBS, and Omniglot with each quarter turn of a character as a character of its own."""
    oracle = _sheets(isobs_parts(data)[0])
    seen = [row for row in read_rows(data, "omniglot") if not is_unseen(row["label"])]
    turned = [
        (f"{label}/{turns}", np.rot90(ink, turns)) for label, ink in _sheets(seen) for turns in range(4)
    ]
    labels, sheets = zip(*oracle, *turned, strict=True)
    _, characters, counts = np.unique(labels, return_inverse=True, return_counts=True)
    weights = counts[characters] ** -0.25
    for part, share in (
        (weights[: len(oracle)], 1 - _OMNIGLOT_SHARE),
        (weights[len(oracle) :], _OMNIGLOT_SHARE),
    ):
        part *= share / part.sum()
    return Examples(np.ascontiguousarray(sheets), characters, weights, wear=0.27, batch=192)


def _sheets(rows: list[Row]) -> list[tuple[str, Ink]]:
    glyphs = Glyphs.read(rows)
    return [
        (label, sheet(ink_of(picture))) for label, picture in zip(glyphs.labels, glyphs.pictures, strict=True)
    ]


if __name__ == "__main__":
    ship(Glyph, train, _TRAINING_DATA)
