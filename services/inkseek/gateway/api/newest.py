"""Dropping the requests of a stream that have gone stale."""

import threading
from collections.abc import Iterator
from typing import TypeVar

Request = TypeVar("Request")


def newest(requests: Iterator[Request]) -> Iterator[tuple[int, Request]]:
    """Numbered requests, less those that a newer one overtook while the caller was busy."""
    arrival = threading.Condition()
    waiting: list[tuple[int, Request]] = []
    ending: list[Exception | None] = []

    def read() -> None:
        failure = None
        try:
            for numbered in enumerate(requests):
                with arrival:
                    waiting[:] = [numbered]
                    arrival.notify()
        except Exception as error:
            failure = error
        with arrival:
            ending.append(failure)
            arrival.notify()

    threading.Thread(target=read, daemon=True).start()
    while True:
        with arrival:
            arrival.wait_for(lambda: waiting or ending)
            if not waiting:
                break
            numbered = waiting.pop()
        yield numbered
    if ending[0]:
        raise ending[0]
