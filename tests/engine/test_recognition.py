import pytest

from inkseek.errors import FailedPrecondition
from inkseek.v1.service_pb2 import CreateItemRequest
from tests.support import drawing, strokes


@pytest.fixture(autouse=True)
def collection(client):
    """Ten characters. The first is written in two ways."""
    client.create_collection("c", "glyphs")
    hands = [(str(seed), seed, wobble) for seed in range(10) for wobble in range(1, 4)]
    hands += [("0", seed, wobble) for seed in (0, 50) for wobble in range(4, 11)]
    requests = (
        CreateItemRequest(collection="c", id=f"{seed}-{wobble}", label=label, image=drawing(seed, wobble))
        for label, seed, wobble in hands
    )
    list(client.ingest(requests))


def test_strokes_and_files_are_named(client):
    for found in (
        client.recognize("c", strokes=strokes(3, 99), top=20),
        client.recognize("c", drawing(3, 99), top=20),
    ):
        assert (found.candidates[0].label, found.unknown) == ("3", False)
        assert sum(each.confidence for each in found.candidates) + found.unknown_probability == pytest.approx(
            1
        )


def test_variants_are_told_apart(client):
    nearest, other = client.recognize("c", drawing(50, 99)).candidates[0].variants
    assert (nearest.number, nearest.size, other.number, other.size) == (2, 7, 1, 10)
    assert [hit.id.split("-")[0] for hit in nearest.examples] == ["50"] * 3
    grouped = client.search("c", drawing(50, 99), group_by="variant", top=20).hits
    assert [(hit.label, hit.variant) for hit in grouped].count(("0", 2)) == 1
    assert len(grouped) == 11


def test_a_new_label_works_from_its_first_example(client):
    assert client.recognize("c", drawing(77, 1)).unknown
    client.add("c", drawing(77, 2), label="new")
    found = client.recognize("c", drawing(77, 1))
    assert (found.candidates[0].label, found.unknown) == ("new", False)


def test_a_collection_without_labels_says_so(client):
    client.create_collection("bare", "glyphs")
    client.add("bare", drawing(1))
    with pytest.raises(FailedPrecondition, match="no labelled item"):
        client.recognize("bare", drawing(1))


@pytest.mark.parametrize("name", ["liu", "guo"])
def test_the_papers_representations_can_be_chosen(client, name):
    client.wait(client.reindex("c", [name]))
    assert client.recognize("c", drawing(3, 99)).candidates[0].label == "3"
