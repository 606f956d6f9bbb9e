"""Quota and Sharing messages as the catalog's values."""

import re
from typing import Any

from inkseek import limits
from inkseek.errors import InvalidArgument
from inkseek.v1.resources_pb2 import Quota, Sharing

_ORIGIN = re.compile(r"\*|https?://([a-z0-9.-]{1,253}|\[[0-9a-f:]{2,39}\])(:\d{1,5})?", re.ASCII)


def read_quota(quota: Quota) -> dict[str, Any]:
    if min(quota.max_items, quota.max_bytes) < 0:
        raise InvalidArgument("INVALID_QUOTA", "a quota cannot be negative; zero sets no limit")
    return {"max_items": quota.max_items, "max_bytes": quota.max_bytes}


def read_sharing(sharing: Sharing) -> dict[str, Any]:
    if len(sharing.allowed_origins) > limits.ALLOWED_ORIGINS:
        raise InvalidArgument(
            "INVALID_ORIGIN", f"a collection allows at most {limits.ALLOWED_ORIGINS} origins"
        )
    return {"public": sharing.public, "allowed_origins": sorted(set(map(_origin, sharing.allowed_origins)))}


def _origin(text: str) -> str:
    """As a browser would send it."""
    origin = text.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise InvalidArgument(
            "INVALID_ORIGIN", f"{text[:100]!r} is not an origin such as https://museum.example, with no path"
        )
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")
