"""Waiting for what happens in another thread or process."""

import time
from contextlib import suppress

from inkseek.errors import Unavailable

PATIENCE = 120


def eventually(condition):
    """The first true result. An outage counts as false."""
    deadline = time.monotonic() + PATIENCE
    while True:
        with suppress(Unavailable):
            if result := condition():
                return result
        assert time.monotonic() < deadline
        time.sleep(0.05)
