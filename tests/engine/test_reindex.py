import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from inkseek.catalog import operations
from inkseek.engine.representations import REPRESENTATIONS
from inkseek.engine.representations.outline import Outline
from inkseek.errors import Cancelled, FailedPrecondition
from inkseek.v1.service_pb2 import CreateItemRequest
from tests.support import ids, photo

COUNT = 150


class Gated(Outline):
    """Another representation, whose encoding a test can hold up."""

    name = "gated"
    permits = calls = None

    def encode(self, pictures):
        assert Gated.permits.acquire(timeout=60)
        Gated.calls.append(1)
        return super().encode(pictures)


@pytest.fixture(autouse=True)
def collection(client, monkeypatch):
    monkeypatch.setitem(REPRESENTATIONS, "gated", Gated)
    Gated.permits, Gated.calls = threading.Semaphore(0), []
    client.create_collection("c", representations=["outline"])
    list(client.ingest(CreateItemRequest(collection="c", id=str(n), image=photo(n)) for n in range(COUNT)))
    yield
    Gated.permits.release(10_000)


def signals(client):
    return list(client.search("c", photo(1)).hits[0].signals)


def test_writes_made_meanwhile_are_in_the_new_version(client):
    operation = client.reindex("c", ["gated"])
    client.add("c", photo(500), "late")
    client.delete("c", "2")
    assert signals(client) == ["outline"]
    Gated.permits.release(10_000)
    assert client.wait(operation)["switched"]
    assert signals(client) == ["gated"]
    assert ids(client.search("c", photo(500)))[0] == "late"
    assert "2" not in ids(client.search("c", photo(2), top=200))


def test_searches_and_writes_go_on_through_switches(client):
    Gated.permits.release(100_000)
    done = threading.Event()

    def traffic(first):
        for number in count(first):
            client.add("c", photo(number), str(number))
            hits = client.search("c", photo(number)).hits
            assert hits[0].id == str(number)
            assert len({tuple(hit.signals) for hit in hits}) == 1
            if done.is_set():
                break
        return number - first + 1

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(traffic, first) for first in (10_000, 20_000)]
        try:
            client.wait(client.reindex("c", ["gated"]))
            for _ in range(3):
                client.wait(client.rollback("c"))
        finally:
            done.set()
    assert len(client.search("c", photo(1), top=1000).hits) == COUNT + sum(each.result() for each in writers)


def test_a_rollback_keeps_later_writes(client):
    with pytest.raises(FailedPrecondition, match="no earlier version"):
        client.rollback("c")
    Gated.permits.release(10_000)
    client.wait(client.reindex("c", ["gated"]))
    client.add("c", photo(500), "late")
    assert client.wait(client.rollback("c"))["encoded"] == 1
    assert (signals(client), ids(client.search("c", photo(500)))[0]) == (["outline"], "late")


def test_a_cancelled_run_changes_nothing_and_resumes(client):
    Gated.permits.release(100)
    operation = client.reindex("c", ["gated"])

    def cancel_once_started(stage, done, total):
        if done:
            client.cancel(operation)

    with pytest.raises(Cancelled):
        client.wait(operation, cancel_once_started)
    Gated.permits.release(10_000)
    assert signals(client) == ["outline"]
    assert client.wait(client.reindex("c", ["gated"]))["encoded"] < COUNT


def test_a_second_run_is_refused(client):
    client.reindex("c", ["gated"])
    with pytest.raises(FailedPrecondition, match="already running"):
        client.reindex("c")


def test_a_runner_that_lost_its_lease_cannot_switch(engine, monkeypatch):
    catalog, collection = engine.catalog, engine.collection("c")
    lost = catalog.operations.start(collection, "reindex")
    version = catalog.versions.begin(lost.id, collection, collection.active.encodings, {})
    monkeypatch.setattr(operations, "LEASE_SECONDS", 0)
    catalog.operations.start(collection, "reindex")
    with pytest.raises(Cancelled):
        catalog.versions.activate(lost.id, collection, version)
    assert catalog.operations.get(collection, lost.id).error["reason"] == "INTERRUPTED"


def test_later_pages_come_from_the_version_of_the_first(client):
    token = client.search("c", photo(1)).next_page_token
    Gated.permits.release(10_000)
    client.wait(client.reindex("c", ["gated"]))
    assert list(client.search("c", photo(1), page_token=token).hits[0].signals) == ["outline"]


def test_unchanged_models_need_no_new_version(client):
    assert not client.wait(client.reindex("c"))["switched"]


@pytest.mark.parametrize("name", ["arop", "arp", "guo"])
def test_a_collection_gains_a_shape_signal(client, name):
    client.create_collection("few", representations=["outline"])
    for number in range(4):
        client.add("few", photo(number), str(number))
    client.wait(client.reindex("few", ["outline", name]))
    best = client.search("few", photo(2), shape_weight=1).hits[0]
    assert (best.id, best.score) == ("2", pytest.approx(best.signals[name]))
