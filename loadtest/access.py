"""The CPU time that access control adds to a search: `python loadtest/access.py [SERVERS]`.

It works on a catalog of its own: SQLite, or the PostgreSQL that is installed under SERVERS.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from inkseek.catalog.keys import Role
from inkseek.engine.engine import Engine
from inkseek.gateway.access.calls import Access, Call
from inkseek.gateway.access.gate import Claim
from inkseek.gateway.access.links import thumbnail_url
from inkseek.gateway.api.api import Api
from inkseek.preprocess.service import Kind
from inkseek.settings import Settings
from inkseek.stack.postgres import postgres
from inkseek.stack.process import free_port

CALLS = 500
HITS = 10
UNREACHED_RATE = 1e9


def median_milliseconds(access: Access, claim: Claim) -> float:
    collection, times = access.api.engine.collection("c"), []
    for _ in range(CALLS):
        started = time.thread_time()
        call = Call(access, "Search", claim)
        with call.running():
            for _ in range(HITS):
                thumbnail_url(collection, "0" * 64, call.caller.key)
        times.append(time.thread_time() - started)
    return 1000 * statistics.median(times)


def main(servers: Path | None) -> None:
    with ExitStack() as stack:
        home, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if servers:
            server = stack.enter_context(postgres(servers, home / "postgres", free_port()))
            url = server.variables["INKSEEK_DATABASE_URL"]
        settings = Settings(home=home, database_url=url, store_url=None, visitor_rate=UNREACHED_RATE)
        engine = stack.enter_context(closing(Engine(settings)))
        access, collection = Access(Api(engine)), engine.create_collection("c", Kind.PHOTOS, ["outline"])
        print(f"no keys  {median_milliseconds(access, Claim()):.3f} ms")
        _, secret = engine.catalog.keys.create("timed", Role.READ, [collection], UNREACHED_RATE)
        print(f"a key    {median_milliseconds(access, Claim(f'Bearer {secret}')):.3f} ms")
        engine.catalog.collections.update(collection, {"public": True})
        print(f"visitor  {median_milliseconds(access, Claim(collection='c', address='127.0.0.1')):.3f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else None)
