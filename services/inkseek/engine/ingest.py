"""Turning images into stored items."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from inkseek.catalog.catalog import Catalog
from inkseek.catalog.collections import not_found
from inkseek.catalog.items import VersionChanged, Written
from inkseek.catalog.records import Collection, Halves, Json, Origin, Write
from inkseek.catalog.store import digest_of
from inkseek.engine.checks import check_description, check_id, check_text
from inkseek.engine.encoders import Encoders
from inkseek.engine.pipeline import in_batches
from inkseek.errors import InvalidArgument
from inkseek.preprocess.service import Kind, Preprocessor

_LARGE_BYTES = 2 * 2**20


@dataclass(frozen=True)
class Entry:
    """An item to add or replace. A label or metadata of None keeps what is stored."""

    id: str
    image: bytes
    label: str | None = None
    metadata: Json | None = None
    origin: Origin | None = None
    replace: bool = True
    keep_original: bool = True


@dataclass(frozen=True)
class Outcome:
    id: str
    result: Written
    encoded: bool = False
    """False where the image's vectors were already stored."""


@dataclass(frozen=True)
class _Prepared:
    write: Write
    encoded: bool


class Ingest:
    def __init__(
        self, catalog: Catalog, preprocess: Preprocessor, encoders: Encoders, pool: Executor, threads: int
    ) -> None:
        self._catalog = catalog
        self._preprocess = preprocess
        self._encoders = encoders
        self._pool = pool
        self._ahead = 4 * threads

    def put(self, collection: Collection, entries: Iterable[Entry | Outcome]) -> Iterator[Outcome]:
        """An outcome for each entry, in order, once it is durable. One that is an outcome already passes."""

        def prepare(entry: Entry | Outcome) -> _Prepared | Outcome:
            try:
                return entry if isinstance(entry, Outcome) else self._prepare(collection, entry)
            except InvalidArgument as error:
                return Outcome(entry.id, error)

        for batch in in_batches(prepare, entries, self._pool, self._ahead, _is_large):
            writes = [each.write for each in batch if isinstance(each, _Prepared)]
            while True:
                try:
                    results = iter(self._catalog.items.put(collection, writes))
                    break
                except VersionChanged:
                    collection = self._current(collection)
                    writes = [
                        replace(
                            write, vectors=self._vectors(collection, write.working_copy, {**write.vectors})
                        )
                        for write in writes
                    ]
            for each in batch:
                yield (
                    each if isinstance(each, Outcome) else Outcome(each.write.id, next(results), each.encoded)
                )

    def _prepare(self, collection: Collection, entry: Entry) -> _Prepared:
        check_id(entry.id)
        check_description(entry.label, entry.metadata)
        if entry.origin:
            check_text("stamp", entry.origin.stamp)
            check_text("source", entry.origin.source)
        copy = self._preprocess.working_copy(entry.image, Kind(collection.kind))
        known = self._catalog.vectors.of_image(digest_of(copy))
        vectors = self._vectors(collection, copy, known)
        original = entry.image if entry.keep_original else None
        write = Write(
            entry.id, entry.label, entry.metadata, copy, original, vectors, entry.origin, entry.replace
        )
        return _Prepared(write, encoded=bool(vectors.keys() - known.keys()))

    def _vectors(self, collection: Collection, copy: bytes, known: dict[str, Halves]) -> dict[str, Halves]:
        encodings = [encoding for version in collection.written_versions for encoding in version.encodings]
        return self._encoders.complete(copy, Kind(collection.kind), encodings, known)

    def _current(self, collection: Collection) -> Collection:
        current = self._catalog.collections.get(collection.name)
        if current.id != collection.id:
            raise not_found(collection.name)
        return current


def _is_large(prepared: _Prepared | Outcome) -> bool:
    return isinstance(prepared, _Prepared) and len(prepared.write.original or b"") > _LARGE_BYTES
