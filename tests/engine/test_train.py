from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkseek.catalog.records import Item
from inkseek.engine.representations.glyph import Glyph
from inkseek.errors import FailedPrecondition, InvalidArgument
from inkseek.inference.bundle import Bundle
from inkseek.jobs import train
from inkseek.jobs.validation import split
from tests.support import drawing


def fill(client, examples):
    client.create_collection("c", "glyphs")
    for label, seed, wobble in examples:
        client.add("c", drawing(seed, wobble), f"{label}-{seed}-{wobble}", label=label)


FOUR_CHARACTERS = [(str(seed), seed, wobble) for seed in range(4) for wobble in range(1, 5)]


def test_a_trained_model_becomes_the_active_version(client, engine):
    fill(client, [*FOUR_CHARACTERS, ("", 9, 1), ("other", 0, 1)])
    before = engine.collection("c").active
    report = client.wait(client.train("c", epochs=1))
    assert report["left_out"] == {"unlabelled": 1, "duplicates with other labels": 2}
    assert (report["activated"], report["after"]["top_1"]) == (True, 1)
    trained = engine.collection("c").active
    assert trained.fingerprints != before.fingerprints
    assert client.recognize("c", drawing(2, 99)).candidates[0].label == "2"
    assert not client.wait(client.reindex("c"))["switched"]
    client.wait(client.reindex("c", reset=True))
    assert engine.collection("c").active.encodings == before.encodings


def test_a_worse_model_is_not_activated(client, engine, monkeypatch):
    def forget_everything(course):
        (folder := course.folder / "bundle").mkdir()
        return Bundle.seal(folder, training_data="nothing", licence="none")

    def encode(self, pictures, real=Glyph.encode):
        return (
            real(self, pictures) if self.bundle.record["files"] else np.ones((len(pictures), 4), np.float32)
        )

    monkeypatch.setattr(Glyph, "encode", encode)
    monkeypatch.setattr(train, "_trainer", lambda name: forget_everything)
    fill(client, FOUR_CHARACTERS)
    before = engine.collection("c").active
    assert not client.wait(client.train("c"))["activated"]
    assert engine.collection("c").active == before


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        ([], "is empty"),
        ([("", 1, 1), ("", 2, 1)], "no labelled items"),
        ([("a", 1, 1), ("a", 1, 2)], "only one label"),
        ([("a", 1, 1), ("b", 2, 1)], "only one example of each"),
    ],
)
def test_a_collection_that_cannot_teach_says_why(client, examples, cause):
    fill(client, examples)
    with pytest.raises(FailedPrecondition, match=cause):
        client.wait(client.train("c"))


def test_only_some_representations_can_be_trained(client):
    client.create_collection("c", representations=["outline"])
    with pytest.raises(InvalidArgument, match="name one that can: guo"):
        client.train("c")


@given(st.lists(st.tuples(st.sampled_from(["", "a", "b", "c"]), st.integers(0, 30))))
def test_validation_shares_no_image_with_training_and_starves_no_label(examples):
    blank = Item(0, "", "", {}, "", None, 0, 0)
    items = [
        replace(blank, key=key, label=label, image=str(image)) for key, (label, image) in enumerate(examples)
    ]
    parts = split(items, needs_labels=True)
    assert (
        len({item.image for item in parts.items})
        == len(parts.items)
        == len(items) - sum(parts.left_out.values())
    )
    assert {item.label for item in parts.validation} <= {item.label for item in parts.training}
