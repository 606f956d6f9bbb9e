"""How both glyph trainers begin and end: reading a course, and sealing what was learnt from it."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from inkseek.arrays import Ink, Integers
from inkseek.engine.confidence import Calibration
from inkseek.engine.representations.glyph import ink_of
from inkseek.errors import FailedPrecondition, InvalidArgument
from inkseek.inference.bundle import Bundle
from inkseek.jobs.training.augment import sheet
from inkseek.jobs.training.course import Course


@dataclass(frozen=True)
class Sheets:
    inks: Ink
    """(glyphs, SHEET, SHEET)."""
    characters: Integers
    """Labels, numbered from zero."""
    checkpoints: Path
    """Named by all that shapes the run, so that a changed course starts afresh."""


def read_sheets(course: Course) -> Sheets:
    """Blank pictures are left out, and so are further copies of a picture under the same label."""
    if course.epochs is not None and course.epochs < 1:
        raise InvalidArgument("INVALID_EPOCHS", f"epochs must be at least 1, not {course.epochs}")
    digest = hashlib.sha256(f"{course.start and course.start.id} {course.epochs}".encode())
    distinct: dict[tuple[str, bytes], Ink] = {}
    for done, (label, picture) in enumerate(zip(course.labels, course.pictures, strict=True), 1):
        if (ink := sheet(ink_of(picture))).any():
            key = label, hashlib.sha256(ink.data).digest()
            distinct[key] = ink
            digest.update(repr(key).encode())
        course.progress("reading", done, len(course.labels))
    names, characters = np.unique([label for label, _ in distinct], return_inverse=True)
    if len(names) < 2:
        message = (
            f"training needs glyphs of at least two labels, and found {len(names)} among those not blank"
        )
        raise FailedPrecondition("TOO_FEW_LABELS", message)
    return Sheets(np.stack(list(distinct.values())), characters, course.folder / digest.hexdigest()[:16])


def seal(course: Course, sheets: Sheets, **record: object) -> Bundle:
    """Make a bundle of `course.folder`/bundle. It inherits the credit and calibration of its start."""
    learnt = f"{len(sheets.inks):,} glyphs of {sheets.characters.max() + 1:,} labels from a collection"
    start = course.start.record if course.start else {}
    return Bundle.seal(
        course.folder / "bundle",
        training_data=f"{start['training_data']}; then {learnt}" if start else learnt,
        licence=f"that of the collection, and {start['licence']}" if start else "that of the collection",
        calibration=start.get("calibration", asdict(Calibration())),
        **record,
    )
