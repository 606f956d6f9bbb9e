"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total). It may raise to stop the work."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that does not watch."""
