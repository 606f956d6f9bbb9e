"""Checks on the names and metadata that users supply."""

import json
import re
from typing import Any

from inkseek import limits
from inkseek.catalog.records import Json
from inkseek.errors import InvalidArgument

_COLLECTION_NAME = re.compile(r"\w[\w .-]{0,127}")


def check_collection_name(name: str) -> None:
    if not _COLLECTION_NAME.fullmatch(name):
        raise InvalidArgument(
            "INVALID_NAME",
            f"{name[:140]!r} is not a collection name: start with a letter or digit, and use up to 128 "
            "letters, digits, spaces, dots, hyphens and underscores",
        )


def check_id(id: str) -> None:
    if not id:
        raise InvalidArgument("INVALID_NAME", "an item needs an id")
    check_text("id", id)


def check_text(what: str, text: str) -> None:
    if (size := len(text.encode())) > limits.NAME_BYTES:
        raise InvalidArgument(
            "INVALID_NAME", f"the {what} has {size:,} bytes; the limit is {limits.NAME_BYTES:,}"
        )
    if "\0" in text:
        raise InvalidArgument("INVALID_NAME", f"the {what} {text!r} holds a NUL character")


def check_description(label: str | None, metadata: Json | None) -> None:
    check_text("label", label or "")
    _check_nesting("metadata", metadata, limits.METADATA_DEPTH)
    if (size := len(json.dumps(metadata, ensure_ascii=False).encode())) > limits.METADATA_BYTES:
        raise InvalidArgument(
            "INVALID_METADATA", f"the metadata has {size:,} bytes; the limit is {limits.METADATA_BYTES:,}"
        )


def _check_nesting(field: str, value: Any, levels: int) -> None:
    if not isinstance(value, dict | list):
        return
    if not levels:
        raise InvalidArgument("INVALID_METADATA", f"metadata may nest {limits.METADATA_DEPTH} levels deep")
    if isinstance(value, list):
        for inner in value:
            _check_nesting(field, inner, levels - 1)
        return
    for name, inner in value.items():
        check_text("metadata field", f"{field}.{name}")
        _check_nesting(f"{field}.{name}", inner, levels - 1)
