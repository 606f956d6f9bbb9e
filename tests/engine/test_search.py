"""Search, both on a collection held whole and through the vector index."""

from contextlib import closing

import pytest

from inkseek.client import Client
from inkseek.engine.engine import Engine
from inkseek.engine.representations.base import Representation
from inkseek.errors import InvalidArgument
from inkseek.gateway.api.api import Api
from inkseek.settings import Settings
from inkseek.v1.search_pb2 import BatchSearchRequest, SearchRequest
from inkseek.v1.service_pb2 import CreateItemRequest
from tests.support import drawing, ids, photo, strokes

COUNT = 60


@pytest.fixture(params=[1000, 0], ids=["whole", "indexed"])
def engine(request, monkeypatch):
    monkeypatch.setattr(Representation, "candidates", 15)
    with closing(Engine(Settings(exact_search_limit=request.param))) as opened:
        yield opened


@pytest.fixture(autouse=True)
def collection(client):
    client.create_collection("c", representations=["outline"])
    requests = (
        CreateItemRequest(collection="c", id=str(n), image=photo(n), label=f"l{n % 20}", metadata={"n": n})
        for n in range(COUNT)
    )
    list(client.ingest(requests))


def test_an_example_finds_itself_first(client):
    found = client.search("c", photo(7))
    scores = [hit.score for hit in found.hits]
    assert (ids(found)[0], len(scores), scores) == ("7", 10, sorted(scores, reverse=True))
    assert found.hits[0].signals["outline"] == scores[0]


def test_more_like_an_item_leaves_it_out(client):
    assert ids(client.search("c", like="7", top=5)) == ids(client.search("c", photo(7), top=6))[1:]


@pytest.mark.parametrize("least", [0, 30, 50, 57, 60])
def test_a_filter_fills_its_page(client, least):
    found = client.search("c", photo(1), filter={"field": "metadata.n", "atLeast": least})
    assert len(found.hits) == min(10, COUNT - least)
    assert all(hit.metadata["n"] >= least for hit in found.hits)


def test_pages_cover_the_ranking_once(client):
    seen, token = [], ""
    for _ in range(3):
        page = client.search("c", photo(1), top=25, page_token=token)
        seen, token = seen + ids(page), page.next_page_token
    assert (sorted(map(int, seen)), token) == ([*range(COUNT)], "")


def test_a_token_is_good_only_for_its_query(client):
    with pytest.raises(InvalidArgument, match="token"):
        client.search("c", photo(2), page_token=client.search("c", photo(1)).next_page_token)


def test_groups_fill_their_page(client):
    labels = [hit.label for hit in client.search("c", photo(1), group_by="label", top=19).hits]
    assert (labels[0], len(set(labels))) == ("l1", 19)


def test_a_search_sees_the_writes_of_another_engine(client, engine):
    client.search("c", photo(1))
    with closing(Engine(engine.settings)) as other_engine, Client(stub=Api(other_engine)) as other:
        other.delete("c", "1")
        other.add("c", photo(100), "2", replace=True)
        other.update("c", "3", label="new")
    assert "1" not in ids(client.search("c", photo(1), top=COUNT))
    assert ids(client.search("c", photo(100)))[0] == "2"
    assert client.search("c", photo(3), group_by="label").hits[0].label == "new"


def test_a_collection_made_again_starts_empty(client):
    client.search("c", photo(1))
    client.delete_collection("c")
    client.create_collection("c", representations=["outline"])
    assert not client.search("c", strokes=strokes(1)).hits


def test_a_bad_search_does_not_spoil_its_batch(client):
    requests = [SearchRequest(image=photo(1)), SearchRequest(image=b"no"), SearchRequest(image=drawing(1))]
    results = client.stub.BatchSearch(BatchSearchRequest(collection="c", requests=requests)).results
    assert [(len(each.response.hits), each.error.reason) for each in results] == [
        (10, ""),
        (0, "UNREADABLE_IMAGE"),
        (10, ""),
    ]


def test_bad_queries_name_their_causes(client):
    image = {"image": photo(1)}
    cases = {
        "empty": {},
        "0 bytes": {"image": b"", "text": "cat"},
        "only one": image | {"like": "1"},
        "cannot read words": {"text": "cat"},
        "0 to 1": image | {"shape_weight": float("nan")},
        "page size": image | {"top": 5000},
        "no field 'year'": image | {"filter": {"field": "year", "equals": 1}},
        "needs a field with one": image | {"filter": {"field": "label"}},
        "numbers or of text": image | {"filter": {"field": "metadata.n", "atLeast": 1, "atMost": "z"}},
        "only with text": image | {"filter": {"field": "label", "equals": 1}},
        "terms": image | {"filter": {"any": [{"field": "label", "equals": "a"}] * 300}},
    }
    for cause, arguments in cases.items():
        with pytest.raises(InvalidArgument, match=cause):
            client.search("c", **arguments)
