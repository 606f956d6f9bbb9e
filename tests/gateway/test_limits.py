import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkseek.client import Client
from inkseek.engine import ingest
from inkseek.errors import InvalidArgument, ResourceExhausted
from inkseek.gateway.access import throttle
from inkseek.gateway.access.rules import Lane
from inkseek.gateway.access.throttle import BURST_SECONDS, Rates, visitor_at
from inkseek.v1.search_pb2 import BatchSearchRequest, SearchRequest
from inkseek.v1.service_pb2 import CreateItemRequest, IngestResult
from tests.gateway.support import LINE, another_gateway, bearer, headers_sent, outcome, status_from
from tests.support import photo

SLOW = 0.001
"""A rate that allows one request in a test's lifetime."""


def uploads(seeds):
    return [CreateItemRequest(collection="ours", id=str(seed), image=photo(seed)) for seed in seeds]


@given(st.floats(0.1, 100), st.lists(st.floats(0, 0.3), max_size=200))
def test_a_rate_is_never_exceeded_and_its_hint_is_good(rate, gaps):
    now, passed = 0.0, 0
    rates = Rates(clock=lambda: now)
    for gap in gaps:
        now += gap
        passed += not rates.take("a", rate)
        assert passed <= rate * (now + BURST_SECONDS) + 1.001
    while not (early := rates.take("a", rate)):
        pass
    now += early + 1e-6
    assert rates.take("a", rate) == 0


def test_rates_forget_the_longest_silent_caller():
    rates = Rates(remembered=3)
    for who in "abcad":
        rates.take(who, SLOW)
    assert [bool(rates.take(who, SLOW)) for who in "ab"] == [True, False]


def test_a_visitor_is_an_address_or_an_ipv6_network():
    assert visitor_at("2001:db8::1") == visitor_at("2001:db8::2") != visitor_at("2001:db8:0:1::1")
    assert visitor_at("::ffff:192.0.2.1") == visitor_at("192.0.2.1") != visitor_at("::ffff:192.0.2.2")


def test_a_keys_rate_spans_both_ports_and_refusals_say_when_to_retry(tenants, server, web, make_key):
    secret = make_key("write", "ours", rate=SLOW)
    with Client(server.grpc_address, key=secret, wait_on_limits=False) as partner:
        partner.add("ours", photo(5))
        link = partner.search("ours", strokes=LINE).hits[0].thumbnail_url
        with pytest.raises(ResourceExhausted) as caught:
            partner.collection("ours")
    assert (caught.value.reason, 500 < caught.value.retry_after < 1000) == ("RATE_LIMITED", True)
    refusal = web.get("/v1/collections", headers=bearer(secret))
    assert (refusal.status_code, 500 < int(refusal.headers["retry-after"]) < 1000) == (429, True)
    with headers_sent(server, "/v1/collections/ours/items", 10**8, bearer(secret)) as connection:
        assert status_from(connection) == 429
    assert web.get(link).status_code == 200
    assert outcome(web.get("/v1/collections", headers=bearer(make_key("read", "ours", rate=SLOW)))) == (
        200,
        None,
    )


def test_a_batch_counts_each_search_and_the_client_waits(tenants, server, make_key):
    batch = BatchSearchRequest(collection="ours", requests=[SearchRequest()] * 64)
    with Client(server.grpc_address, key=make_key("read", "ours", rate=0.5), wait_on_limits=False) as hasty:
        hasty.stub.BatchSearch(batch)
        with pytest.raises(ResourceExhausted):
            hasty.collection("ours")
    with Client(server.grpc_address, key=make_key("read", "ours", rate=16)) as patient:
        patient.stub.BatchSearch(batch)
        assert patient.collection("ours").item_count == 1


def test_a_stream_is_slowed_to_its_rate(tenants, server, make_key, monkeypatch):
    monkeypatch.setattr(throttle, "BURST_SECONDS", 0)
    with Client(server.grpc_address, key=make_key("write", "ours", rate=5)) as partner:
        started = time.monotonic()
        results = list(partner.ingest(uploads([0] * 8)))
    assert [each.error.reason for each in results] == [""] * 8
    assert time.monotonic() - started >= 8 / 5


def test_ingest_streams_cannot_take_every_slot(tenants, server, make_key, monkeypatch):
    monkeypatch.setitem(throttle.SLOTS, Lane.INGEST, 3)
    monkeypatch.setitem(throttle.KEY_SLOTS, Lane.INGEST, 2)
    with ExitStack() as streams:
        greedy, other = (
            streams.enter_context(
                Client(server.grpc_address, key=make_key("write", "ours"), wait_on_limits=False)
            )
            for _ in range(2)
        )

        def open_stream(partner):
            requests = queue.Queue()
            requests.put(uploads([5])[0])
            streams.callback(requests.put, None)
            results = partner.ingest(iter(requests.get, None))
            next(results)
            return results

        held = [open_stream(greedy), open_stream(greedy)]
        with pytest.raises(ResourceExhausted, match="this key"):
            open_stream(greedy)
        held.append(open_stream(other))
        with pytest.raises(ResourceExhausted, match="the server") as caught:
            other.add("ours", photo(6))
        assert caught.value.retry_after == 1
        assert greedy.search("ours", strokes=LINE).hits
        held.pop().close()
        other.stub._wait_on_limits = True
        assert other.add("ours", photo(6))


def test_ingest_waits_for_a_search_but_not_for_ever(tenants, engine, client, monkeypatch):
    monkeypatch.setattr(ingest, "_PATIENCE", 10**9)
    monkeypatch.setattr(ingest, "_LONGEST_WAIT", 600)
    searching, may_finish, searcher = threading.Event(), threading.Event(), engine.searcher

    def slow_searcher(*arguments):
        searching.set()
        may_finish.wait()
        return searcher(*arguments)

    monkeypatch.setattr(engine, "searcher", slow_searcher)
    with ThreadPoolExecutor() as pool:
        search = pool.submit(client.search, "ours", strokes=LINE)
        searching.wait()
        upload = pool.submit(client.add, "ours", photo(5))
        try:
            with pytest.raises(TimeoutError):
                upload.result(1)
        finally:
            may_finish.set()
        assert search.result().hits and upload.result(60)
    monkeypatch.setattr(ingest, "_LONGEST_WAIT", 0.01)
    with engine.ingest.held_back():
        assert client.add("ours", photo(6))


def test_an_item_quota_is_exact_across_gateways_and_a_retry_is_free(tenants, server, client):
    client.set_quota("ours", max_items=8)
    with another_gateway() as (other, _), ThreadPoolExecutor() as pool:

        def send(start):
            with Client((server, other)[start % 2].grpc_address) as partner:
                return list(partner.ingest(uploads(range(start, 26, 4))))

        first = [each for results in pool.map(send, range(2, 6)) for each in results]
        full = client.collection("ours")
        again = [each for results in pool.map(send, range(2, 6)) for each in results]
    stored = {each.id for each in first if each.effect == IngestResult.EFFECT_CREATED}
    assert (len(stored), full.item_count, client.collection("ours")) == (7, 8, full)
    assert {each.error.reason for each in first if each.id not in stored} == {"QUOTA_EXCEEDED"}
    assert {each.id for each in again if each.effect == IngestResult.EFFECT_UNCHANGED} == stored


def test_a_byte_quota_follows_adding_replacing_and_deleting(tenants, home, client):
    def used():
        return client.collection("ours").byte_count

    before = used()
    client.add("ours", photo(5), "b")
    client.set_quota("ours", max_bytes=used())
    files = set((home / "images").rglob("*"))
    with pytest.raises(ResourceExhausted, match="bytes"):
        client.add("ours", photo(6), "c")
    with pytest.raises(ResourceExhausted):
        client.add("ours", photo(5) + bytes(100), "b", replace=True)
    assert set((home / "images").rglob("*")) == files
    client.set_quota("ours", max_bytes=1)
    client.add("ours", photo(5), "b", label="a retry with a new label")
    client.update("ours", "b", label="another")
    client.delete("ours", "b")
    assert used() == before > len(photo(0))
    client.delete("ours", "a")
    assert used() == 0
    with pytest.raises(InvalidArgument):
        client.set_quota("ours", max_items=-1)
