"""The whole stack: the gateway and the three services, on Triton, Milvus, PostgreSQL and S3."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import pytest

from inkseek.client import Client
from inkseek.errors import FailedPrecondition, NotFound, Unavailable
from inkseek.settings import Settings
from inkseek.stack.process import free_port
from inkseek.stack.services import gateway, processes, running, variables_of
from tests.servers.conftest import SERVERS
from tests.support import drawing, ids, photo

THROUGH_MILVUS = {"INKSEEK_EXACT_SEARCH_LIMIT": "0"}
# Between them, these two use every service.
COLLECTIONS = {"photos": (["outline"], photo), "glyphs": (["glyph", "guo"], drawing)}


@pytest.fixture(scope="module")
def stack(only_loopback, tmp_path_factory):
    settings, port = Settings(home=tmp_path_factory.mktemp("stack")), free_port()
    try:
        parts = processes(settings, free_port(), port, SERVERS)
    except FailedPrecondition as error:
        pytest.skip(str(error))
    parts[-1].environment |= THROUGH_MILVUS
    # A call that hangs fails with DEADLINE_EXCEEDED, which no test accepts.
    with running(parts), Client(f"127.0.0.1:{port}", timeout=60) as client:
        for kind, (representations, image) in COLLECTIONS.items():
            client.create_collection(kind, kind, representations)
            for seed in range(12):
                client.add(kind, image(seed), str(seed))
        yield SimpleNamespace(settings=settings, parts=parts, client=client)


def test_it_ranks_as_the_embedded_engine_does(stack, client):
    first_twelve = {"field": "id", "oneOf": [str(seed) for seed in range(12)]}
    for kind, (representations, image) in COLLECTIONS.items():
        client.create_collection(kind, kind, representations)
        for seed in range(12):
            client.add(kind, image(seed), str(seed))
        assert ids(stack.client.search(kind, image(99), filter=first_twelve)) == ids(
            client.search(kind, image(99))
        )


def test_a_write_through_one_gateway_is_seen_at_once_through_another(stack):
    port = free_port()
    second = gateway(stack.settings, free_port(), port, variables_of(stack.parts) | THROUGH_MILVUS)
    with second, Client(f"127.0.0.1:{port}") as other:
        for seed in range(100, 106):
            writer, reader = (stack.client, other) if seed % 2 else (other, stack.client)
            id = f"\"'\\ {'甲骨文' * 100} {seed}"
            writer.add("photos", photo(seed), id, label=id)
            assert ids(reader.search("photos", photo(seed)))[0] == id
            assert ids(reader.search("photos", photo(0), filter={"field": "label", "equals": id})) == [id]
            reader.delete("photos", id)
            assert id not in ids(writer.search("photos", photo(seed)))


class Traffic:
    """Writes, deletes and searches on one collection, with a record of what was acknowledged."""

    seeds = count(1000)

    def __init__(self, client, kind):
        self.client, self.kind, self.image = client, kind, COLLECTIONS[kind][1]
        self.present, self.deleted = [], []
        self.refusals = self.writes = self.searches = 0

    def write(self):
        seed = next(self.seeds)
        self.client.add(self.kind, self.image(seed), str(seed))
        self.present.append(seed)
        if self.writes % 3 == 2:
            # Until its delete is acknowledged, an item may be either.
            doomed = self.present.pop(0)
            with suppress(NotFound):
                self.client.delete(self.kind, str(doomed))
            self.deleted.append(doomed)
        self.writes += 1

    def search(self):
        gone = list(self.deleted)
        found = self.client.search(self.kind, self.image(gone[-1] if gone else 0), top=100)
        assert found.hits
        assert not set(ids(found)) & set(map(str, gone))
        self.searches += 1

    def repeat(self, step, stop):
        while not stop.wait(0.05):
            try:
                step()
            except Unavailable:
                self.refusals += 1

    def check(self):
        for seed in self.present:
            assert self.client.image(self.kind, str(seed)) == self.image(seed)
            assert ids(self.client.search(self.kind, self.image(seed)))[0] == str(seed)
        assert not {item.id for item in self.client.items(self.kind)} & set(map(str, self.deleted))


@pytest.mark.slow
@pytest.mark.parametrize(
    "victim", ["preprocess", "contour", "descriptor", "triton", "postgres", "s3", "milvus", "gateway"]
)
def test_killing_a_part_loses_nothing(stack, victim):
    (process,) = (part for part in stack.parts if part.name == victim)
    traffic, stop = [Traffic(stack.client, kind) for kind in COLLECTIONS], threading.Event()

    def until(condition):
        deadline = time.monotonic() + 300
        while not condition():
            for worker in workers:
                assert not (worker.done() and worker.result())
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def until_served():
        before = [(each.writes, each.searches) for each in traffic]
        pairs = list(zip(traffic, before, strict=True))
        until(
            lambda: all(
                each.writes > writes + 4 and each.searches > searches + 2
                for each, (writes, searches) in pairs
            )
        )

    with ThreadPoolExecutor(4) as pool:
        workers = [
            pool.submit(each.repeat, step, stop) for each in traffic for step in (each.write, each.search)
        ]
        try:
            until_served()
            process.kill()
            try:
                until(lambda: sum(each.refusals for each in traffic) > 3)
            finally:
                process.start()
            until_served()
        finally:
            stop.set()
    for worker in workers:
        worker.result()
    for each in traffic:
        each.check()
