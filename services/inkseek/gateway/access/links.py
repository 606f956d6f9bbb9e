"""Thumbnail URLs. An <img> cannot send a key, so the URL carries a signature made with one."""

import hmac
import re
import time
from urllib.parse import quote

from inkseek.catalog.keys import Key, Keys
from inkseek.catalog.records import Collection
from inkseek.errors import Unauthenticated

THUMBNAIL_ROUTE = "/v1/collections/{collection}/thumbnails/{digest}"
PERIOD_SECONDS = 3600
"""A URL stays the same for a period, so browsers can cache it, and expires at the end of the next."""
_TOKEN = re.compile(r"(\w+)\.(\d{1,12})\.(\w+)", re.ASCII)


def thumbnail_url(collection: Collection, digest: str, key: Key | None) -> str:
    path = THUMBNAIL_ROUTE.format(collection=quote(collection.name), digest=digest)
    if collection.public or key is None:
        return path
    expiry = (int(time.time()) // PERIOD_SECONDS + 2) * PERIOD_SECONDS
    return f"{path}?token={key.id}.{expiry}.{_signature(key, collection.name, digest, expiry)}"


def signer(keys: Keys, token: str, collection: str, digest: str) -> Key:
    if (match := _TOKEN.fullmatch(token)) and (key := keys.find(match[1])):
        expiry = int(match[2])
        if time.time() < expiry and hmac.compare_digest(
            match[3], _signature(key, collection, digest, expiry)
        ):
            return key
    raise Unauthenticated("INVALID_LINK", "this link is damaged or has expired; search again for a new one")


def _signature(key: Key, collection: str, digest: str, expiry: int) -> str:
    # Every gateway has the key's hash, so they need no other shared secret.
    return hmac.digest(key.digest.encode(), f"{expiry}/{collection}/{digest}".encode(), "sha256")[:16].hex()
