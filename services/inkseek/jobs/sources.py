"""Listing the images of a folder or a Parquet table, without reading more than is needed."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from inkseek import limits
from inkseek.errors import InvalidArgument, NotFound

_IMAGE_SUFFIXES = {
    *(
        "",
        ".avif",
        ".bmp",
        ".gif",
        ".heic",
        ".heif",
        ".hif",
        ".j2k",
        ".jfif",
        ".jp2",
        ".jpe",
        ".jpeg",
        ".jpg",
    ),
    *(".mpo", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"),
}
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"}


@dataclass(frozen=True)
class Record:
    """One image of a source."""

    id: str
    stamp: str
    """Changes whenever the image or its description does."""
    read: Callable[[], bytes]
    label: str | None = None
    metadata: dict[str, Any] | None = None


@dataclass
class Source:
    name: str
    count: int
    records: Iterator[Record]
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why some ids could not be listed. Whatever was indexed at or under them may still exist."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Files that are not images, by suffix."""


def open_source(path: Path, avoid: Path | None = None) -> Source:
    """`avoid` is a folder not to enter."""
    if path.is_dir():
        source = Source(printable(str(path.resolve())), 0, iter(()))
        records = sorted(
            _walk(source, path.resolve(), "", {avoid.resolve()} if avoid else set()), key=lambda each: each.id
        )
        source.count, source.records = len(records), iter(records)
    elif path.is_file():
        from inkseek.jobs.tables import open_table

        source = open_table(path.resolve())
    else:
        raise NotFound("SOURCE_NOT_FOUND", f"{printable(str(path))} does not exist; nothing was changed")
    if not source.count:
        cause = next(iter(source.unreadable.values()), "it holds no images")
        raise InvalidArgument("EMPTY_SOURCE", f"cannot index {source.name}: {cause}; nothing was changed")
    return source


def read_image(path: Path | str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            limits.check_image_bytes(os.fstat(file.fileno()).st_size)
            return file.read(limits.IMAGE_BYTES + 1)
    except OSError as error:
        raise InvalidArgument("UNREADABLE_FILE", f"cannot read the file: {error.strerror}") from None


def printable(name: str) -> str:
    """A file name as text, even one whose bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _walk(source: Source, folder: Path, prefix: str, avoid: set[Path]) -> Iterator[Record]:
    """`avoid` includes the folders above, to which a link could lead back."""
    real, label = folder.resolve(), printable(folder.name) if prefix else None
    if real in avoid:
        return
    try:
        entries = [
            each for each in os.scandir(folder) if each.name[0] != "." and each.name not in _SYSTEM_FOLDERS
        ]
    except OSError as error:
        source.unreadable[prefix.rstrip("/")] = f"cannot list the folder: {error.strerror}"
        return
    for entry in entries:
        id = prefix + printable(entry.name)
        try:
            status = entry.stat()
        except OSError as error:
            source.unreadable[id] = f"cannot reach it: {error.strerror}"
            continue
        if entry.is_dir():
            yield from _walk(source, folder / entry.name, f"{id}/", avoid | {real})
        elif (suffix := Path(entry.name).suffix.lower()) in _IMAGE_SUFFIXES and entry.is_file():
            stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            yield Record(id, stamp, partial(read_image, entry.path), label)
        else:
            source.skipped[printable(suffix)] += 1
