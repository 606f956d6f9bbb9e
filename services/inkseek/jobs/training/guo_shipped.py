"""Fits the shipped hierarchy: `python -m inkseek.jobs.training.guo_shipped DATA OUT`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from inkseek.inference.bundle import Bundle
from inkseek.jobs.datasets import read_rows
from inkseek.jobs.glyph_sets import Glyphs, isobs_parts
from inkseek.jobs.training.course import Course
from inkseek.jobs.training.guo import learn
from inkseek.preprocess.service import Kind, LocalPreprocessor


def ship(data: Path, out: Path) -> Bundle:
    """Two sketches to each glyph, so that one bundle serves every kind of collection."""
    read = LocalPreprocessor().read
    sketches = [read(row["image"], Kind.SKETCHES) for row in read_rows(data, "tuberlin")[::10]]
    glyphs = Glyphs.read(isobs_parts(data)[0][::15]).pictures
    with TemporaryDirectory() as checkpoints:
        recipe = learn(Course(sketches + glyphs, [], Path(checkpoints)), out)
    return Bundle.seal(
        out,
        recipe=asdict(recipe),
        training_data=f"{len(sketches):,} sketches of TU-Berlin (Eitz, Hays and Alexa 2012; CC BY 4.0) and"
        f" {len(glyphs):,} glyphs from the training split of IsOBS (Han et al. 2020; MIT), without labels",
        licence="CC BY 4.0",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fit the shipped guo bundle.")
    parser.add_argument("data", type=Path, help="the folder of public tables")
    parser.add_argument("out", type=Path, help="the bundle's folder")
    ship(**vars(parser.parse_args()))
