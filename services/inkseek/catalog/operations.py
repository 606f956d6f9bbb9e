"""Long-running operations. The running one holds its collection's lease."""

import time
import uuid
from dataclasses import fields, replace
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from inkseek.catalog.collections import lock
from inkseek.catalog.database import Database
from inkseek.catalog.records import Collection, Operation, State
from inkseek.catalog.schema import collections, operations
from inkseek.errors import Cancelled, FailedPrecondition, NotFound

LEASE_SECONDS = 5.0
_POLL_SECONDS = 0.1
_KEPT = 100
_INTERRUPTED = {
    "code": "UNAVAILABLE",
    "reason": "INTERRUPTED",
    "message": "its runner stopped; the same request resumes the work",
}
_OPERATIONS = sql.select(
    *(
        collections.c.name if field.name == "collection" else operations.c[field.name]
        for field in fields(Operation)
    )
).join_from(operations, collections)
_RUNNING = operations.c.state == State.RUNNING


class Operations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, collection: Collection, task: str) -> Operation:
        """Take the lease. If it is held, wait until its holder either shows life or lets it lapse."""
        first_seen = None
        while True:
            with self._database.writing() as connection:
                lock(connection, collection)
                query = _OPERATIONS.where(operations.c.collection == collection.id, _RUNNING)
                holder = next(map(_operation, connection.execute(query)), None)
                if holder is None or holder.state is not State.RUNNING:
                    return _take_over(connection, collection, task)
            first_seen = first_seen or holder
            if holder.lease_time != first_seen.lease_time:
                raise FailedPrecondition(
                    "OPERATION_RUNNING",
                    f"a {holder.task} is already running on {collection.name!r} (operation {holder.id})",
                )
            time.sleep(_POLL_SECONDS)

    def update(self, id: str, **values: Any) -> bool:
        """Change a running operation and renew its lease. False if it is not running any more."""
        with self._database.writing() as connection:
            query = operations.update().where(operations.c.id == id, _RUNNING)
            return connection.execute(query.values(lease_time=time.time(), **values)).rowcount == 1

    def get(self, collection: Collection, id: str) -> Operation:
        query = _OPERATIONS.where(operations.c.collection == collection.id, operations.c.id == id)
        with self._database.reading() as connection:
            if row := connection.execute(query).first():
                return _operation(row)
        raise NotFound("OPERATION_NOT_FOUND", f"the collection {collection.name!r} has no operation {id!r}")

    def recent(self, collection: Collection) -> list[Operation]:
        """Newest first."""
        query = _OPERATIONS.where(operations.c.collection == collection.id)
        with self._database.reading() as connection:
            return [
                _operation(row) for row in connection.execute(query.order_by(operations.c.create_time.desc()))
            ]


def require_running(connection: Connection, id: str) -> None:
    query = sql.select(operations.c.id).where(operations.c.id == id, _RUNNING).with_for_update()
    if not connection.scalar(query):
        raise stopped()


def stopped() -> Cancelled:
    return Cancelled("OPERATION_CANCELLED", "the operation was cancelled, or another has taken its place")


def _take_over(connection: Connection, collection: Collection, task: str) -> Operation:
    own = operations.c.collection == collection.id
    connection.execute(
        operations.update().where(own, _RUNNING).values(state=State.FAILED, error=_INTERRUPTED)
    )
    kept = sql.select(operations.c.id).where(own).order_by(operations.c.create_time.desc()).limit(_KEPT - 1)
    connection.execute(operations.delete().where(own, operations.c.id.not_in(kept)))
    now = time.time()
    operation = Operation(uuid.uuid4().hex, collection.name, task, State.RUNNING, now, now)
    connection.execute(operations.insert(), vars(operation) | {"collection": collection.id})
    return operation


def _operation(row: sql.Row[*tuple[Any, ...]]) -> Operation:
    operation = replace(Operation(*row), state=State(row.state))
    if operation.state is State.RUNNING and time.time() - operation.lease_time > LEASE_SECONDS:
        return replace(operation, state=State.FAILED, error=_INTERRUPTED)
    return operation
