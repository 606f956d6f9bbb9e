"""Limits on how often a caller calls, and on how many calls are open. Each gateway counts for itself."""

import ipaddress
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from inkseek.errors import ResourceExhausted
from inkseek.gateway.access.rules import Lane

BURST_SECONDS = 2
"""A caller who has been idle may spend this many seconds' allowance at once."""
CALLS = 320
"""The gRPC server's slots. The streaming lanes together leave 128 of them free."""
SLOTS = {Lane.INGEST: 64, Lane.SEARCH_STREAMS: 128}
KEY_SLOTS = {Lane.INGEST: 16, Lane.SEARCH_STREAMS: 64, Lane.CALLS: 96}


class Rates:
    """The generic cell rate algorithm: one time for each caller, up to which its requests are paid for."""

    def __init__(self, remembered: int = 65_536, clock: Callable[[], float] = time.monotonic) -> None:
        self._paid_until: OrderedDict[Hashable, float] = OrderedDict()
        self._remembered = remembered
        self._clock = clock
        self._lock = threading.Lock()

    def take(self, who: Hashable, rate: float, count: int = 1, *, on_credit: bool = False) -> float:
        """How many seconds too early the requests are. Early ones are counted only `on_credit`."""
        with self._lock:
            now = self._clock()
            paid = max(self._paid_until.pop(who, now), now)
            early = max(paid - now - BURST_SECONDS, 0)
            self._paid_until[who] = paid + count / rate if on_credit or not early else paid
            if len(self._paid_until) > self._remembered:
                self._paid_until.popitem(last=False)
            return early


class Slots:
    def __init__(self) -> None:
        self._open = Counter[tuple[Lane, str | None]]()
        self._lock = threading.Lock()

    @contextmanager
    def holding(self, lane: Lane, key: str | None) -> Iterator[None]:
        limits: dict[tuple[Lane, str | None], int] = {}
        if lane in SLOTS:
            limits[lane, None] = SLOTS[lane]
        if key and lane in KEY_SLOTS:
            limits[lane, key] = KEY_SLOTS[lane]
        with self._lock:
            for (_, holder), most in limits.items():
                if self._open[lane, holder] >= most:
                    who = "this key" if holder else "the server"
                    raise ResourceExhausted("TOO_MANY_CALLS", f"{who} has {most} such calls open already", 1)
            self._open.update(limits.keys())
        try:
            yield
        finally:
            with self._lock:
                self._open.subtract(limits.keys())


def visitor_at(address: str) -> str:
    """What counts as one visitor: an IPv4 address, or the /64 that one IPv6 subscriber is given."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(parsed, ipaddress.IPv6Address):
        return str(parsed.ipv4_mapped or parsed.packed[:8].hex())
    return address
