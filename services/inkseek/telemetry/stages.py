"""Marking the steps of a piece of work."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from inkseek.context import current_request

watchers: list[Callable[[str], AbstractContextManager[object]]] = []
"""Each is entered around every stage. Outside a server there are none."""


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Time and trace a step, which does not start for an abandoned request.

    `name` becomes a metric's label, so it never holds a user's text.
    """
    if request := current_request():
        request.check()
    with ExitStack() as stack:
        for watcher in watchers:
            stack.enter_context(watcher(name))
        yield
