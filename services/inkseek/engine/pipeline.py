"""Running slow work on a pool, in order and in bounded memory."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_BATCH = 64
_BATCH_SECONDS = 0.5
_IDLE_SECONDS = 0.005


def in_batches(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    pool: Executor,
    ahead: int,
    is_large: Callable[[Result], bool] = lambda _: False,
) -> Iterator[list[Result]]:
    """`work` of each task, with at most `ahead` under way.

    A batch ends when it is full or old, after a large result, or when `tasks` has nothing ready, so a
    sender that waits for each answer gets it.
    """
    started: queue.Queue[Future[Result] | None] = queue.Queue(ahead)
    abandoned = threading.Event()

    def feed() -> None:
        last: Future[Result] | None = None
        try:
            for task in tasks:
                started.put(pool.submit(work, task))
                if abandoned.is_set():
                    return
        except Exception as error:
            last = Future()
            last.set_exception(error)
        started.put(last)

    threading.Thread(target=feed, daemon=True).start()
    batch: list[Result] = []
    try:
        while True:
            try:
                future = started.get(timeout=_IDLE_SECONDS if batch else None)
            except queue.Empty:
                yield batch
                batch = []
                continue
            if not batch:
                deadline = time.monotonic() + _BATCH_SECONDS
            if future is None or future.exception():
                break
            batch.append(future.result())
            if len(batch) == _BATCH or time.monotonic() > deadline or is_large(batch[-1]):
                yield batch
                batch = []
        if batch:
            yield batch
        if future:
            future.result()
    finally:
        abandoned.set()
        with suppress(queue.Empty):
            while unwanted := started.get_nowait():
                if not unwanted.cancel():
                    wait([unwanted])
