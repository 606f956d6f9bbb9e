import pytest
from google.protobuf.json_format import MessageToDict

from inkseek.errors import AlreadyExists, InvalidArgument, NotFound
from inkseek.v1.service_pb2 import CreateItemRequest, IngestResult, ListItemsRequest
from tests.support import photo


@pytest.fixture(autouse=True)
def collection(client):
    client.create_collection("c", representations=["outline"])


def test_an_item_keeps_its_text_and_its_original(client):
    id, metadata = "a/b \"'\\ 甲?#%.jpg", {"year": 1899, "tags": ["x", {"deep": True}]}
    client.add("c", photo(1), id, label="<b>", metadata=metadata)
    item = client.item("c", id)
    assert (item.id, item.label, MessageToDict(item.metadata)) == (id, "<b>", metadata)
    assert client.image("c", id) == photo(1)


def test_an_update_changes_only_what_it_names(client):
    client.add("c", photo(1), "a", label="cat", metadata={"n": 1})
    assert client.update("c", "a", label="dog").metadata["n"] == 1
    assert client.update("c", "a", metadata={"n": True}).metadata["n"] is True
    assert client.update("c", "a", metadata={}).label == "dog"
    assert not client.item("c", "a").metadata
    assert client.collection("c").item_count == 1


def test_adding_is_safe_to_retry_but_does_not_overwrite(client):
    assert client.add("c", photo(1), "a") == client.add("c", photo(1), "a")
    with pytest.raises(AlreadyExists):
        client.add("c", photo(2), "a")
    assert client.image("c", "a") == photo(1)


def test_a_bad_item_does_not_stop_a_stream(client):
    images = {"good": photo(1), "bad": b"no", "\0": photo(2), "later": photo(3)}
    results = list(
        client.ingest(CreateItemRequest(collection="c", id=id, image=image) for id, image in images.items())
    )
    assert [result.error.reason for result in results] == ["", "UNREADABLE_IMAGE", "INVALID_NAME", ""]
    assert results[-1].effect == IngestResult.EFFECT_CREATED
    assert [item.id for item in client.items("c")] == ["good", "later"]


def test_an_image_is_encoded_once(client):
    client.add("c", photo(1), "a")
    (result,) = client.ingest([CreateItemRequest(collection="c", id="b", image=photo(1))])
    assert not result.encoded


def test_pages_list_each_item_once(client):
    list(client.ingest(CreateItemRequest(collection="c", id=f"{n:02}", image=photo(1)) for n in range(7)))
    request, seen = ListItemsRequest(collection="c", page_size=3), []
    for _ in range(3):
        page = client.stub.ListItems(request)
        seen += [item.id for item in page.items]
        request.page_token = page.next_page_token
    assert (seen, request.page_token) == ([f"{n:02}" for n in range(7)], "")


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    "metadata", [{"big": "x" * 70_000}, nested(17), {"n": float("nan")}, {"k" * 2000: 1}]
)
def test_metadata_past_the_limits_is_refused(client, metadata):
    with pytest.raises(InvalidArgument, match="metadata"):
        client.add("c", photo(1), "a", metadata=metadata)


def test_what_is_missing_is_named(client):
    with pytest.raises(NotFound, match="'other'"):
        client.item("other", "a")
    with pytest.raises(NotFound, match="no item 'a'"):
        client.delete("c", "a")
    with pytest.raises(InvalidArgument, match="collection name"):
        client.create_collection("../c")
    with pytest.raises(InvalidArgument, match="choose from"):
        client.create_collection("d", "photos", ["glyph"])
