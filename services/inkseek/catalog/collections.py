"""Collections and their index versions."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from inkseek.catalog.database import Database
from inkseek.catalog.garbage import Garbage
from inkseek.catalog.records import Collection, Encoding, Version
from inkseek.catalog.schema import collections, items, versions
from inkseek.catalog.store import Store
from inkseek.errors import AlreadyExists, NotFound

_WITH_VERSIONS = (
    sql.select(collections, versions.c.id.label("version"), versions.c.role, versions.c.encodings)
    .join(versions)
    .order_by(collections.c.name)
)
_BY_NAME = _WITH_VERSIONS.where(collections.c.name == sql.bindparam("name"))


class Collections:
    def __init__(self, database: Database, store: Store, garbage: Garbage) -> None:
        self._database = database
        self._store = store
        self._garbage = garbage

    def create(
        self, name: str, kind: str, encodings: Sequence[Encoding], bundles: Mapping[str, Path]
    ) -> Collection:
        """`bundles` holds the folder of each bundle that `encodings` names."""
        row = {"name": name, "kind": kind, "item_count": 0, "sequence": 0, "create_time": time.time()}
        with self._database.writing() as connection:
            insert = self._database.insert(collections).on_conflict_do_nothing().returning(collections.c.id)
            if (id := connection.scalar(insert, row)) is None:
                raise AlreadyExists("COLLECTION_EXISTS", f"the collection {name!r} already exists")
            add_version(connection, self._store, id, "active", encodings, bundles)
        return self.get(name)

    def get(self, name: str) -> Collection:
        with self._database.reading() as connection:
            found = _collections(connection.execute(_BY_NAME, {"name": name}))
        if not found:
            raise not_found(name)
        return found[0]

    def all(self) -> list[Collection]:
        with self._database.reading() as connection:
            return _collections(connection.execute(_WITH_VERSIONS))

    def update(self, collection: Collection, values: Mapping[str, Any]) -> Collection:
        """Change its quotas, or who may search it."""
        with self._database.writing() as connection:
            if values:
                connection.execute(collections.update().where(collections.c.id == collection.id), values)
            return lock(connection, collection)

    def delete(self, collection: Collection) -> None:
        with self._database.writing() as connection:
            lock(connection, collection)
            self._garbage.suspect_images(connection, items.c.collection == collection.id)
            self._garbage.drop_versions(connection, versions.c.collection == collection.id)
            connection.execute(collections.delete().where(collections.c.id == collection.id))
        self._garbage.sweep()


def lock(connection: Connection, collection: Collection) -> Collection:
    """Hold off the collection's other writers until the transaction ends, and read it afresh."""
    this = collections.c.id == collection.id
    connection.execute(sql.select(collections.c.id).where(this).with_for_update())
    if not (found := _collections(connection.execute(_WITH_VERSIONS.where(this)))):
        raise not_found(collection.name)
    return found[0]


def add_version(
    connection: Connection,
    store: Store,
    collection: int,
    role: str,
    encodings: Sequence[Encoding],
    bundles: Mapping[str, Path],
) -> Version:
    for digest, folder in bundles.items():
        store.put_bundle(digest, folder)
    row = {"collection": collection, "role": role, "encodings": [asdict(each) for each in encodings]}
    return Version(
        connection.execute(versions.insert().returning(versions.c.id), row).scalar_one(), (*encodings,)
    )


def not_found(name: str) -> NotFound:
    return NotFound("COLLECTION_NOT_FOUND", f"there is no collection named {name!r}")


def _collections(rows: sql.Result[*tuple[Any, ...]]) -> list[Collection]:
    found = []
    for fields, group in groupby(rows.all(), key=lambda row: row[: len(collections.c)]):
        roles = {
            row.role: Version(row.version, tuple(Encoding(**each) for each in row.encodings)) for row in group
        }
        own = dict(zip(collections.c.keys(), fields, strict=True))
        found.append(
            Collection(
                **own, active=roles["active"], incoming=roles.get("incoming"), previous=roles.get("previous")
            )
        )
    return found
