import json
import queue
import threading
import time
from types import SimpleNamespace

import grpc
import pytest

from inkseek.client import Client
from inkseek.errors import FailedPrecondition, NotFound, PermissionDenied, Unauthenticated
from inkseek.gateway.access import links
from inkseek.gateway.access.caller import Caller
from inkseek.gateway.server import Server
from inkseek.v1.search_pb2 import BatchSearchRequest, SearchRequest
from inkseek.v1.service_pb2 import CreateItemRequest, GetCollectionRequest
from tests.gateway.support import LINE, QUERY, another_gateway, bearer, headers_sent, outcome, status_from
from tests.support import photo

pytestmark = pytest.mark.usefixtures("tenants")


def test_only_a_hash_is_stored(home, make_key):
    secret = make_key("read")
    _, id, random_part = secret.split("_")
    stored = b"".join(path.read_bytes() for path in home.glob("catalog.sqlite*"))
    assert id.encode() in stored
    assert random_part.encode() not in stored


def test_a_key_lists_its_own_collections(server, make_key, monkeypatch):
    monkeypatch.setenv("INKSEEK_KEY", make_key("read", "theirs") + "\n")
    with (
        Client(server.grpc_address) as partner,
        Client(server.grpc_address, key=make_key("read")) as operator,
    ):
        assert [each.name for each in partner.collections()] == ["theirs"]
        assert [each.name for each in operator.collections()] == ["ours", "theirs"]


def test_a_scope_does_not_pass_to_a_namesake(engine, server, client, make_key):
    secret = make_key("admin", "ours")
    admitted_earlier = Caller(engine.catalog.keys.with_secret(secret))
    with Client(server.grpc_address, key=secret) as partner:
        partner.delete_collection("ours")
        client.create_collection("ours", representations=["outline"])
        assert list(partner.collections()) == []
        with pytest.raises(NotFound):
            partner.collection("ours")
    with pytest.raises(NotFound):
        client.stub.handler("GetCollection", admitted_earlier)(GetCollectionRequest(collection="ours"))


def test_a_second_name_in_a_request_reaches_nothing(server, web, make_key):
    secret = make_key("write", "ours")
    with Client(server.grpc_address, key=secret) as partner:
        inner = SearchRequest(collection="theirs", image=photo(1))
        (result,) = partner.stub.BatchSearch(BatchSearchRequest(collection="ours", requests=[inner])).results
        assert [hit.label for hit in result.response.hits] == ["ours"]
        with pytest.raises(NotFound):
            list(partner.search_while_drawing([SearchRequest(collection="ours", image=photo(1)), inner]))
        with pytest.raises(NotFound):
            list(
                partner.ingest(
                    CreateItemRequest(collection=name, image=photo(5)) for name in ("ours", "theirs")
                )
            )
    found = web.post(
        "/v1/collections/ours:search", json=QUERY | {"collection": "theirs"}, headers=bearer(secret)
    )
    assert [hit["label"] for hit in found.json()["hits"] if hit["id"] == "a"] == ["ours"]


def test_ingest_does_not_reveal_who_else_has_an_image(server, make_key):
    with Client(server.grpc_address, key=make_key("write", "ours")) as partner:
        known, new = partner.ingest(
            CreateItemRequest(collection="ours", image=photo(seed)) for seed in (1, 7)
        )
    assert (known.effect, known.encoded) == (new.effect, new.encoded)


def test_a_partner_cannot_raise_its_own_quota(server, make_key):
    with Client(server.grpc_address, key=make_key("admin", "ours")) as partner:
        assert partner.share("ours", public=True).sharing.public
        with pytest.raises(PermissionDenied, match="quota"):
            partner.set_quota("ours")


def test_revocation_holds_at_once_on_every_gateway(web, make_key, revoke):
    secret = make_key("read", "ours")
    with another_gateway() as (_, other):
        link = web.get("/v1/collections/ours/items/a", headers=bearer(secret)).json()["thumbnailUrl"]
        assert (
            other.get("/v1/collections/ours/items/a", headers=bearer(secret)).json()["thumbnailUrl"] == link
        )
        assert [each.get(link).status_code for each in (web, other)] == [200, 200]
        revoke(secret)
        for each in (web, other):
            assert outcome(each.get("/v1/collections/ours", headers=bearer(secret))) == (401, "KEY_REVOKED")
            assert outcome(each.get(link)) == (401, "KEY_REVOKED")
    with another_gateway() as (_, restarted):
        assert outcome(restarted.get("/v1/collections")) == (401, "KEY_REQUIRED")


@pytest.mark.parametrize("method", ["IngestItems", "StreamSearch"])
@pytest.mark.parametrize("idle", [False, True])
def test_a_stream_notices_revocation(server, client, make_key, revoke, method, idle):
    kind = CreateItemRequest if method == "IngestItems" else SearchRequest
    secret, requests = make_key("write", "ours"), queue.Queue()
    with Client(server.grpc_address, key=secret) as partner:
        results = getattr(partner.stub, method)(iter(requests.get, None))
        requests.put(kind(collection="ours", image=photo(5)))
        assert not next(results).HasField("error")
        count = client.collection("ours").item_count
        revoke(secret)
        if not idle:
            requests.put(kind(collection="ours", image=photo(6)))
        with pytest.raises(Unauthenticated, match="revoked"):
            next(results)
        requests.put(None)
    assert client.collection("ours").item_count == count


def test_a_slow_body_does_not_outlast_a_revocation(server, make_key, revoke):
    secret, body = make_key("read", "ours"), json.dumps(QUERY).encode()
    headers = bearer(secret) | {"expect": "100-continue"}
    with headers_sent(server, "/v1/collections/ours:search", len(body), headers) as connection:
        assert status_from(connection) == 100
        revoke(secret)
        time.sleep(0.1)
        connection.sendall(body)
        assert status_from(connection) == 401


def test_a_refusal_does_not_wait_for_the_body(server, make_key):
    secret = make_key("read", "ours")
    for key, status in (("", 401), (secret, 403)):
        with headers_sent(server, "/v1/collections/ours/items", 10**8, bearer(key)) as connection:
            assert status_from(connection) == status
    never = threading.Event()
    with Client(server.grpc_address, key=secret) as partner, pytest.raises(grpc.RpcError, match="write role"):
        withheld = partner.stub._channel.stream_unary("/inkseek.v1.InkseekService/CreateItem")
        withheld(iter(never.wait, True), timeout=60, metadata=[*bearer(secret).items()])
    never.set()


def test_a_signed_link_opens_one_thumbnail_for_a_while(server, web, client, make_key, monkeypatch):
    other_path = client.add("ours", photo(5), "b").thumbnail_url
    with Client(server.grpc_address, key=make_key("admin")) as operator:
        link = next(hit for hit in operator.search("ours", strokes=LINE).hits if hit.id == "a").thumbnail_url
    path, query = link.split("?")
    key, expiry, signature = query.split(".")
    assert web.get(link).headers["cache-control"] == "private, max-age=3600, immutable"
    assert outcome(web.get(path)) == (401, "KEY_REQUIRED")
    assert outcome(web.get(f"/v1/collections/ours/images/a?{query}")) == (401, "KEY_REQUIRED")
    for changed in (
        f"{other_path}?{query}",
        link.replace("ours", "theirs"),
        f"{path}?{key}.{int(expiry) + 1}.{signature}",
        f"{path}?token=甲.1.甲",
    ):
        assert outcome(web.get(changed)) == (401, "INVALID_LINK")
    assert int(expiry) > time.time() + 3500
    monkeypatch.setattr(links, "time", SimpleNamespace(time=lambda: int(expiry)))
    assert outcome(web.get(link)) == (401, "INVALID_LINK")


def test_without_keys_a_server_stays_on_loopback_and_out_from_behind_proxies(engine):
    for host in ("0.0.0.0", "::"):
        with pytest.raises(FailedPrecondition, match="inkseek keys create"):
            Server(engine, host=host)
    with pytest.raises(FailedPrecondition, match="proxy"), another_gateway(trusted_proxies="127.0.0.1"):
        pass


def test_with_keys_any_host_name_will_do(web, make_key):
    headers = bearer(make_key("read")) | {"host": "inkseek.museum.test"}
    assert outcome(web.get("/v1/collections", headers=headers)) == (200, None)
