"""Connections, transactions and migrations."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from filelock import FileLock
from sqlalchemy import Connection
from sqlalchemy.dialects import sqlite

from inkseek.catalog import schema
from inkseek.errors import FailedPrecondition, Unavailable

_BUSY_SECONDS = 120


class Database:
    """A SQLite file that any number of threads and processes can share."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        url = sql.URL.create("sqlite", database=str(path))
        self._engine = sql.create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)
        sql.event.listen(self._engine, "connect", _configure)
        # Entering WAL mode does not wait for other processes; it fails.
        with FileLock(f"{path}.lock"):
            self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement sees every write that was acknowledged before it."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except sql.exc.DatabaseError as error:
            raise Unavailable("CATALOG_UNAVAILABLE", f"the catalog failed: {error.orig}") from error

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Connection]:
        """A transaction, durable once it ends. One that is `alone` overlaps no other."""
        with self.reading() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def insert(self, table: sql.Table) -> sqlite.Insert:
        """An INSERT that can take ON CONFLICT."""
        return sqlite.insert(table)

    def upsert(self, table: sql.Table) -> sqlite.Insert:
        insert = self.insert(table)
        updates = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=updates)

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.reading() as connection:
            if _revision(connection) == schema.REVISION:
                return
        # Alembic is slow to import, and most runs have nothing to migrate.
        from alembic import command, config, util

        with self.writing(alone=True) as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "inkseek.catalog:migrations")
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise FailedPrecondition(
                    "NEWER_CATALOG", f"a newer inkseek wrote this catalog; upgrade to open it ({error})"
                ) from None


def _revision(connection: Connection) -> str | None:
    if not sql.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
