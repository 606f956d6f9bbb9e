"""Pinning representations for a new version, and loading those of an existing one."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from inkseek.catalog.records import Encoding, Halves
from inkseek.catalog.store import Store
from inkseek.engine.parts import Parts
from inkseek.engine.representations import DEFAULTS, REPRESENTATIONS
from inkseek.engine.representations.base import Representation
from inkseek.errors import FailedPrecondition, InvalidArgument
from inkseek.inference.bundle import Bundle
from inkseek.preprocess import service as preprocess
from inkseek.preprocess.service import Kind, Picture
from inkseek.progress import Progress
from inkseek.settings import Settings
from inkseek.telemetry.stages import stage


@dataclass(frozen=True)
class Plan:
    """What a new version will use."""

    encodings: tuple[Encoding, ...]
    bundles: Mapping[str, Path]
    """Where to copy each bundle from."""


class Encoders:
    def __init__(self, settings: Settings, parts: Parts, store: Store) -> None:
        self._settings = settings
        self._parts = parts
        self._store = store
        self.load = lru_cache(maxsize=64)(self._load)

    def plan(
        self,
        kind: Kind,
        names: Sequence[str],
        progress: Progress,
        bundles: Mapping[str, Bundle] | None = None,
    ) -> Plan:
        """Pin the named representations, or the kind's defaults, to `bundles` or else to their own."""
        check_representations(kind, names)
        chosen = {
            name: (bundles or {}).get(name) or REPRESENTATIONS[name].default_bundle(self._settings, progress)
            for name in names or DEFAULTS[kind]
        }
        encodings = tuple(self._pin(kind, name, bundle) for name, bundle in chosen.items())
        return Plan(encodings, {bundle.id: bundle.folder for bundle in chosen.values() if bundle})

    def bundle(self, encoding: Encoding) -> Bundle | None:
        return Bundle(self._store.bundle(encoding.bundle)) if encoding.bundle else None

    def complete(
        self, working_copy: bytes, kind: Kind, encodings: Sequence[Encoding], known: Mapping[str, Halves]
    ) -> dict[str, Halves]:
        """A vector for each encoding, by fingerprint. Only those that are not `known` are computed."""
        vectors = {
            each.fingerprint: known[each.fingerprint] for each in encodings if each.fingerprint in known
        }
        if missing := list({each for each in encodings if each.fingerprint not in known}):
            picture = self._parts.preprocess.open(working_copy, kind)
            computed = self._parts.map(lambda encoding: self._encode(picture, encoding), missing)
            vectors |= {each.fingerprint: vector for each, vector in zip(missing, computed, strict=True)}
        return vectors

    def _encode(self, picture: Picture, encoding: Encoding) -> Halves:
        with stage(f"encode/{encoding.name}"):
            return self.load(encoding).encode([picture])[0].astype(np.float16)

    def _pin(self, kind: Kind, name: str, bundle: Bundle | None) -> Encoding:
        representation = REPRESENTATIONS[name](self._parts, bundle)
        pinned = (name, representation.revision, bundle.id if bundle else None)
        fingerprint = hashlib.sha256(json.dumps([*pinned, kind, preprocess.REVISION]).encode()).hexdigest()
        return Encoding(*pinned, fingerprint[:24], representation.reads_text)

    def _load(self, encoding: Encoding) -> Representation:
        representation = REPRESENTATIONS.get(encoding.name)
        if representation is None or representation.revision != encoding.revision:
            raise FailedPrecondition(
                "UNKNOWN_REPRESENTATION",
                f"this inkseek lacks revision {encoding.revision} of {encoding.name!r}; upgrade, or reindex",
            )
        return representation(self._parts, self.bundle(encoding))


def check_representations(kind: Kind, names: Sequence[str]) -> None:
    usable = [name for name, representation in REPRESENTATIONS.items() if kind in representation.kinds]
    for name in names:
        if name not in usable:
            raise InvalidArgument(
                "UNKNOWN_REPRESENTATION", f"{kind} cannot use {name!r}; choose from {', '.join(usable)}"
            )
