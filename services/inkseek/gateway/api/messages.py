"""The engine's values as the API's messages, and back."""

from typing import Any

from google.protobuf import json_format
from google.protobuf.timestamp_pb2 import Timestamp

from inkseek.catalog.records import Collection, Item, Json
from inkseek.engine.search import Hit
from inkseek.errors import InkseekError, InvalidArgument
from inkseek.gateway.access.caller import Caller
from inkseek.gateway.access.links import thumbnail_url
from inkseek.preprocess.service import Kind
from inkseek.v1 import resources_pb2, search_pb2


def kind_number(kind: str | None) -> resources_pb2.Kind.ValueType:
    return resources_pb2.Kind.Value(f"KIND_{(kind or 'unspecified').upper()}")


def read_kind(number: int) -> Kind | None:
    kinds = {kind_number(kind): kind for kind in (None, *Kind)}
    if number not in kinds:
        raise InvalidArgument("INVALID_KIND", f"{number} is not a kind")
    return kinds[resources_pb2.Kind.ValueType(number)]


def read_metadata(request: Any) -> Json | None:
    try:
        return json_format.MessageToDict(request.metadata) if request.HasField("metadata") else None
    except ValueError:
        raise InvalidArgument("INVALID_METADATA", "metadata numbers must be finite") from None


def timestamp(seconds: float) -> Timestamp:
    return Timestamp(seconds=int(seconds), nanos=int(seconds % 1 * 1000) * 1_000_000)


def error_message(error: InkseekError) -> resources_pb2.Error:
    return resources_pb2.Error(**error.as_json())


def item_message(caller: Caller, collection: Collection, item: Item) -> resources_pb2.Item:
    created, updated = timestamp(item.create_time), timestamp(item.update_time)
    return resources_pb2.Item(**_shown(caller, collection, item), create_time=created, update_time=updated)


def hit_message(caller: Caller, collection: Collection, hit: Hit) -> search_pb2.Hit:
    return search_pb2.Hit(
        **_shown(caller, collection, hit.item), score=hit.score, signals=hit.signals, variant=hit.variant
    )


def _shown(caller: Caller, collection: Collection, item: Item) -> dict[str, Any]:
    thumbnail = thumbnail_url(collection, item.image, caller.key)
    return {"id": item.id, "label": item.label, "metadata": item.metadata, "thumbnail_url": thumbnail}
