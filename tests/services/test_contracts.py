"""Each part answers the same, and refuses the same, wherever it runs."""

import threading
from contextlib import closing
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from safetensors.numpy import save_file

from inkseek import limits
from inkseek.client import Client
from inkseek.context import Request, current_request, working_for
from inkseek.descriptor.service import EXTENT, SIDE, WEIGHTS
from inkseek.engine.engine import Engine
from inkseek.engine.parts import Parts
from inkseek.errors import InvalidArgument
from inkseek.gateway.api.api import Api
from inkseek.inference.bundle import SHIPPED, Bundle
from inkseek.internal.v1.array_pb2 import Array
from inkseek.preprocess.ink import fit_ink
from inkseek.preprocess.service import Kind
from inkseek.preprocess.strokes import Strokes, rasterise
from inkseek.rpc.arrays import pack, unpack
from inkseek.settings import Settings
from inkseek.v1.service_pb2 import CreateItemRequest
from tests.support import drawing, encoded, photo, scene, strokes

LOCAL = Parts()
INK = rasterise(Strokes(strokes(1)))


def assert_same(ours, theirs):
    np.testing.assert_equal(astuple(ours), astuple(theirs), strict=True)


@pytest.mark.parametrize("kind", Kind)
def test_a_working_copy_opens_as_a_query_reads(parts, kind):
    original = photo(1) if kind is Kind.PHOTOS else drawing(1)
    copy = parts.preprocess.working_copy(original, kind)
    assert copy == LOCAL.preprocess.working_copy(original, kind)
    assert_same(parts.preprocess.open(copy, kind), LOCAL.preprocess.read(original, kind))
    assert_same(parts.preprocess.read(original, kind), LOCAL.preprocess.read(original, kind))


def test_a_sketch_is_told_from_a_photo(parts):
    assert parts.preprocess.read(encoded(255 - INK), None).kind is Kind.SKETCHES
    assert parts.preprocess.read(photo(1), None).ink is None


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("canvas", [None, (200.5, 120)])
def test_strokes_are_drawn_alike(parts, kind, canvas):
    drawn = Strokes([[], *strokes(2), [(3, 4)], []], canvas)
    assert_same(parts.preprocess.draw(drawn, kind), LOCAL.preprocess.draw(drawn, kind))


@pytest.mark.parametrize(
    ("method", "given"),
    [
        ("read", b""),
        ("working_copy", b"not an image"),
        ("draw", Strokes([])),
        ("draw", Strokes([[(0, np.nan)]])),
        ("draw", Strokes([np.zeros((limits.STROKE_POINTS + 1, 2))])),
    ],
)
def test_bad_input_is_refused_alike(parts, method, given):
    errors = []
    for each in (parts, LOCAL):
        with pytest.raises(InvalidArgument) as caught:
            getattr(each.preprocess, method)(given, Kind.SKETCHES)
        errors.append(caught.value.as_json())
    assert errors[0] == errors[1]


@pytest.mark.parametrize("image", [scene(1), INK, INK[::2, ::-1]], ids=["photo", "ink", "view"])
def test_contours_are_alike(parts, image):
    assert_same(parts.contour.trace(image), LOCAL.contour.trace(image))
    np.testing.assert_equal(parts.contour.outline(image), LOCAL.contour.outline(image), strict=True)
    np.testing.assert_equal(parts.contour.placements(image), LOCAL.contour.placements(image), strict=True)


def test_descriptors_follow_their_bundle(parts, tmp_path):
    shipped, framed = Bundle(SHIPPED / "guo"), fit_ink(INK, SIDE, EXTENT)
    changed = {name: array[::-1].copy() for name, array in shipped.arrays(WEIGHTS).items()}
    save_file(changed, tmp_path / f"{WEIGHTS}.safetensors")
    trained = Bundle.seal(tmp_path, training_data="none", licence="none", recipe=shipped.record["recipe"])
    vectors = [parts.descriptor.encode(bundle, framed) for bundle in (shipped, trained, shipped)]
    np.testing.assert_equal(
        vectors, [LOCAL.descriptor.encode(each, framed) for each in (shipped, trained, shipped)]
    )
    assert not np.allclose(vectors[0], vectors[1])


def test_stages_overlap_only_when_remote(parts):
    meeting = threading.Barrier(3 if parts.connections else 1, timeout=60)

    def work(task):
        meeting.wait()
        return task, current_request().id, threading.get_ident()

    with working_for(Request("r")):
        tasks, ids, threads = zip(*parts.map(work, "abc"), strict=True)
    assert (tasks, set(ids), len(set(threads))) == (tuple("abc"), {"r"}, meeting.parties)


def test_a_split_engine_ranks_as_the_embedded_one(addresses, client):
    with closing(Engine(Settings(**addresses))) as engine, Client(stub=Api(engine)) as split:
        engine.parts.check()
        for name, each in (("split", split), ("whole", client)):
            each.create_collection(name, "sketches", representations=["outline", "guo"])
            list(
                each.ingest(CreateItemRequest(collection=name, id=str(n), image=drawing(n)) for n in range(4))
            )
        ours, theirs = split.search("split", drawing(2, 1)).hits, client.search("whole", drawing(2, 1)).hits
    assert [(hit.id, hit.score) for hit in ours] == [(hit.id, hit.score) for hit in theirs]
    assert ours[0].id == "2"


@given(arrays(st.sampled_from(["u1", "f4", "f8", "?"]), array_shapes(min_side=0, max_side=12)))
def test_an_array_survives_the_wire(array):
    received = unpack(Array.FromString(pack(array).SerializeToString()))
    np.testing.assert_array_equal(received, array, strict=True)
    assert received.flags.writeable


def test_a_drawing_travels_light():
    ink = rasterise(Strokes(strokes(1), canvas=(300, 300)))
    assert pack(ink).ByteSize() < ink.size / 10


@pytest.mark.parametrize(
    "message",
    [
        Array(type="O", shape=[1], values=bytes(8)),
        Array(type="u1", shape=[3], values=b"ab"),
        Array(type="u1", shape=[2**20, 2**20], ground=b"a"),
        Array(type="u1", shape=[2], ground=b"a", values=b"b", positions=b"\x09\0\0\0"),
    ],
)
def test_a_malformed_array_is_refused(message):
    with pytest.raises(InvalidArgument):
        unpack(message)
