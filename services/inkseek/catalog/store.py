"""Images and model bundles, named by their content."""

import hashlib
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from inkseek.errors import NotFound, Unavailable


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_plain_name(name: str) -> bool:
    """Whether a bundle's file of this name stays in its folder."""
    return re.fullmatch(r"\w[\w.-]{0,200}", name, re.ASCII) is not None


class Store(Protocol):
    """A put is durable when it returns, and cheap when the content is already there."""

    def put_image(self, data: bytes) -> str:
        """Returns the digest."""

    def image(self, digest: str) -> bytes: ...

    def delete_image(self, digest: str) -> None: ...

    def put_bundle(self, digest: str, folder: Path) -> None: ...

    def bundle(self, digest: str) -> Path:
        """A local folder with the bundle's files."""

    def delete_bundle(self, digest: str) -> None: ...


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put_image(self, data: bytes) -> str:
        digest = digest_of(data)
        if not (path := self._image_path(digest)).exists():
            with self._staged(path) as draft:
                draft.write_bytes(data)
        return digest

    def image(self, digest: str) -> bytes:
        try:
            return self._image_path(digest).read_bytes()
        except FileNotFoundError:
            raise NotFound("IMAGE_NOT_FOUND", f"the store has no image {digest}") from None

    def delete_image(self, digest: str) -> None:
        self._image_path(digest).unlink(missing_ok=True)

    def put_bundle(self, digest: str, folder: Path) -> None:
        if not (path := self._root / "bundles" / digest).exists():
            with self._staged(path) as draft:
                shutil.copytree(folder, draft, copy_function=_share)

    def has_bundle(self, digest: str) -> bool:
        return (self._root / "bundles" / digest).is_dir()

    def bundle(self, digest: str) -> Path:
        if not (path := self._root / "bundles" / digest).is_dir():
            raise NotFound("BUNDLE_NOT_FOUND", f"the model bundle {path} is missing; reindex the collection")
        return path

    def delete_bundle(self, digest: str) -> None:
        if (path := self._root / "bundles" / digest).exists():
            shutil.rmtree(path.rename(self._draft()))

    def _image_path(self, digest: str) -> Path:
        return self._root / "images" / digest[:2] / digest

    def _draft(self) -> Path:
        (self._root / "drafts").mkdir(parents=True, exist_ok=True)
        return self._root / "drafts" / uuid.uuid4().hex

    @contextmanager
    def _staged(self, path: Path) -> Iterator[Path]:
        """A name to write under. It becomes `path` whole, or not at all."""
        draft = self._draft()
        try:
            yield draft
            for written in (*draft.glob("*"), draft):
                sync(written)
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
            sync(path.parent)
        except OSError as error:
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)
            if not path.is_dir():  # Otherwise another process stored the same bundle first.
                raise Unavailable("STORE_UNAVAILABLE", f"cannot write to {self._root}: {error}") from error


def _share(source: str, target: str) -> None:
    """Link a read-only file, such as a converted model, rather than keep it twice."""
    if not Path(source).stat().st_mode & stat.S_IWUSR:
        with suppress(OSError):
            os.link(source, target)
            return
    shutil.copyfile(source, target)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
