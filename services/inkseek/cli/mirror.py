"""Making a collection reflect a folder or a table."""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from inkseek import limits
from inkseek.client import Client
from inkseek.client.client import as_struct
from inkseek.errors import InvalidArgument
from inkseek.jobs.sources import Record, Source
from inkseek.progress import Progress
from inkseek.v1.resources_pb2 import Origin
from inkseek.v1.service_pb2 import CreateItemRequest, IngestResult, PruneItemsRequest


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)
    """Of items created, updated, unchanged and removed, and of images encoded."""
    failures: list[tuple[str, str]] = field(default_factory=list)
    """Ids, with their reasons."""


class Mirror:
    def __init__(self, client: Client, collection: str, source: Source, progress: Progress) -> None:
        self._client = client
        self._collection = collection
        self._source = source
        self._progress = progress
        self._known = {origin.id: origin for origin in client.origins(collection)}
        self._seen: set[str] = set()
        self._summary = Summary(failures=list(source.unreadable.items()))
        self._done = 0
        # The client reads requests in one thread while results arrive in another.
        self._counting = threading.Lock()

    def run(self) -> Summary:
        """Add and update first, and remove last, so that a moved file keeps its vectors."""
        for result in self._client.ingest(self._requests()):
            if result.HasField("error"):
                self._count(failure=(result.id, result.error.message))
            else:
                effect = IngestResult.Effect.Name(result.effect).removeprefix("EFFECT_").lower()
                self._count(effect, *["encoded"] * result.encoded)
        gone = [
            id
            for id, origin in self._known.items()
            if origin.source == self._source.name and self._is_gone(id)
        ]
        for start in range(0, len(gone), limits.PAGE_SIZE):
            request = PruneItemsRequest(
                collection=self._collection, ids=gone[start : start + limits.PAGE_SIZE]
            )
            self._summary.counts["removed"] += self._client.stub.PruneItems(request).deleted
        return self._summary

    def _requests(self) -> Iterator[CreateItemRequest]:
        for record in self._source.records:
            try:
                if request := self._request(record):
                    yield request
                else:
                    self._count("unchanged")
            except InvalidArgument as error:
                self._count(failure=(record.id, error.message))

    def _request(self, record: Record) -> CreateItemRequest | None:
        if record.id in self._seen:
            raise InvalidArgument("DUPLICATE_ID", "an earlier row has the same id")
        self._seen.add(record.id)
        known, origin = (
            self._known.get(record.id),
            Origin(id=record.id, source=self._source.name, stamp=record.stamp),
        )
        if known == origin:
            return None
        image = record.read()
        limits.check_image_bytes(len(image))
        # An id may pass to another image only from this source, or from one that has moved away.
        ours = known is not None and (known.source == origin.source or not Path(known.source).exists())
        return CreateItemRequest(
            collection=self._collection,
            id=record.id,
            image=image,
            label=record.label,
            metadata=as_struct(record.metadata),
            replace=ours,
            origin=origin,
        )

    def _is_gone(self, id: str) -> bool:
        hidden = (f"{id}/".startswith(f"{each}/") for each in self._source.unreadable)
        return id not in self._seen and not any(hidden)

    def _count(self, *effects: str, failure: tuple[str, str] | None = None) -> None:
        with self._counting:
            self._summary.counts.update(effects)
            self._summary.failures += [failure] if failure else []
            self._done += 1
            self._progress("Indexing", self._done, self._source.count)
