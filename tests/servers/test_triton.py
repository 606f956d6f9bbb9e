"""Models on a real Triton, with its Python backend."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from tritonclient.grpc import InferenceServerClient
from tritonclient.grpc import model_config_pb2 as pb

from inkseek.client import Client
from inkseek.context import Request, working_for
from inkseek.engine.engine import Engine
from inkseek.errors import Cancelled, DeadlineExceeded, FailedPrecondition, Unavailable
from inkseek.gateway.api.api import Api
from inkseek.inference.bundle import SHIPPED, Bundle
from inkseek.inference.convert import converted
from inkseek.inference.embedder import Embedder
from inkseek.inference.graph import Graph
from inkseek.inference.runtime import OnnxModels
from inkseek.inference.triton import loading
from inkseek.inference.triton.client import TritonModels
from inkseek.inference.triton.repository import BATCH, Backend, describe, name_of, write_repository
from inkseek.progress import silent
from inkseek.settings import Settings
from inkseek.stack.process import free_port
from inkseek.stack.triton import triton
from inkseek.v1.service_pb2 import CreateItemRequest
from tests.servers.conftest import SERVERS
from tests.services.waiting import PATIENCE, eventually
from tests.support import drawing, ids, run

GLYPH = Bundle(SHIPPED / "glyph")
ROWS = {"rows": np.arange(8, dtype=np.float32).reshape(2, 4)}


def launcher(data):
    try:
        return triton(SERVERS, data, free_port())
    except FailedPrecondition as error:
        pytest.skip(str(error))


def address_of(process):
    return process.variables["INKSEEK_TRITON_ADDRESS"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with launcher(tmp_path_factory.mktemp("triton")) as process:
        yield process


@pytest.fixture
def models(running):
    with closing(TritonModels(address_of(running))) as opened:
        yield opened


@pytest.fixture
def admin(running):
    with InferenceServerClient(address_of(running)) as opened:
        yield opened


@pytest.fixture
def trained(tmp_path):
    """Makes a bundle that multiplies by a factor, and negates."""

    def make(factor, first_axis="batch", **record):
        graph, folder = Graph({}), tmp_path / str(factor)
        outputs = graph.op("Mul", "rows", np.array([factor], np.float32)), graph.op("Neg", "rows")
        folder.mkdir()
        (folder / "net.onnx").write_bytes(graph.model("rows", np.float32, [first_axis, 4], *outputs[::-1]))
        return Bundle.seal(folder, training_data="none", licence="none", **record)

    return make


def product(models, bundle):
    negated, scaled = models.run(bundle, "net", ROWS)
    np.testing.assert_equal(negated, -ROWS["rows"])
    return scaled[0, 1]


def squares(count, seed=0):
    return {"squares": np.random.default_rng(seed).integers(256, size=(count, 48, 48), dtype=np.uint8)}


@pytest.mark.parametrize("count", [1, 2 * BATCH + 1])
def test_triton_computes_what_this_process_does(models, count):
    (ours,), (theirs,) = (each.run(GLYPH, "encoder", squares(count)) for each in (OnnxModels(), models))
    np.testing.assert_allclose(theirs, ours, atol=1e-4, strict=True)


def test_concurrent_calls_are_batched_and_keep_their_own_results(models, admin):
    def encode(seed):
        return models.run(GLYPH, "encoder", squares(1 + seed % 3, seed), urgent=seed % 2)[0]

    def runs():
        return admin.get_inference_statistics(name_of(GLYPH, "encoder")).model_stats[0].execution_count

    alone, before = [encode(seed) for seed in range(48)], runs()
    with ThreadPoolExecutor(24) as pool:
        together = list(pool.map(encode, range(48)))
    assert runs() - before < 48
    np.testing.assert_allclose(np.vstack(together), np.vstack(alone), atol=1e-4)


def test_an_engine_on_triton_ranks_as_the_embedded_one(running, client):
    with closing(Engine(Settings(triton_address=address_of(running)))) as engine:
        split = Client(stub=Api(engine))
        split.create_collection("c", "glyphs")
        list(split.ingest(CreateItemRequest(collection="c", id=str(n), image=drawing(n)) for n in range(8)))
        assert ids(split.search("c", drawing(3, 1))) == ids(client.search("c", drawing(3, 1)))


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_embeddings_agree_and_ignore_their_neighbours(models, model, precision):
    bundle = converted(Settings(model=model, model_precision=precision), silent)
    ours, theirs = Embedder(OnnxModels(), bundle), Embedder(models, bundle)
    images = [
        np.random.default_rng(0).integers(top, size=(224, 224, 3), dtype=np.uint8) for top in (9, 99, 256)
    ]
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_allclose(
            list(pool.map(theirs.image, images)), list(map(ours.image, images)), atol=1e-5
        )
    if ours.reads_text:
        np.testing.assert_allclose(theirs.text("a boot", urgent=True), ours.text("a boot"), atol=1e-5)


def test_new_bundles_arrive_and_the_least_used_leaves(models, admin, trained, monkeypatch):
    monkeypatch.setattr(loading, "MODELS_KEPT", 2)
    bundles = [trained(factor) for factor in (2, 3, 4)]
    assert [product(models, bundle) for bundle in bundles] == [2, 3, 4]
    assert [admin.is_model_ready(name_of(bundle, "net")) for bundle in bundles] == [False, True, True]
    assert product(models, bundles[0]) == 2


def test_a_device_that_disagrees_is_refused(running, trained):
    model = describe(trained(5), "net")
    skewed = replace(model, expected=[each[:, ::-1] for each in model.expected])
    with pytest.raises(FailedPrecondition, match="cosine"):
        loading.install(skewed, address_of(running), list(Backend))


def test_deadlines_and_cancellation_end_a_call_to_a_stalled_triton(running, models, trained):
    bundle = trained(6)
    assert product(models, bundle) == 6

    def abandoned(request):
        with working_for(request):
            product(models, bundle)

    running._signal(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(abandoned, request := Request())
            with pytest.raises(DeadlineExceeded):
                abandoned(Request(seconds=0.5))
            request.cancel()
            assert isinstance(waiting.exception(PATIENCE), Cancelled)
    finally:
        running._signal(signal.SIGCONT)


def test_a_model_whose_process_dies_is_loaded_again(running, models, trained):
    bundle = trained(10)
    assert product(models, bundle) == 10
    listed = subprocess.check_output(
        ["ps", "-ww", "-o", "pid=,args=", "--ppid", str(running._child.pid)], text=True
    )
    (stub,) = (line.split()[0] for line in listed.splitlines() if name_of(bundle, "net") in line)
    os.kill(int(stub), signal.SIGKILL)
    assert eventually(lambda: product(models, bundle)) == 10


def test_a_killed_triton_is_an_outage_and_gets_its_models_back(tmp_path, trained):
    known, new = trained(7), trained(8)
    with launcher(tmp_path / "triton") as process, closing(TritonModels(address_of(process))) as models:
        assert product(models, known) == 7
        process.kill()
        for attempt in (models.check, lambda: product(models, known), lambda: product(models, new)):
            with pytest.raises(Unavailable, match="triton"):
                attempt()
        process.start().wait_until_ready()
        assert [eventually(lambda each=each: product(models, each)) for each in (known, new)] == [7, 8]
        models.check()


def test_replicas_share_calls_whether_they_load_a_repository_or_are_sent_the_model(
    running, tmp_path, trained
):
    (name,) = write_repository([bundle := trained(9)], tmp_path / "triton" / "models", Backend.PYTHON)
    with launcher(tmp_path / "triton") as second, InferenceServerClient(address_of(second)) as admin:
        assert admin.is_model_ready(name)
        with closing(TritonModels(f"{address_of(running)},{address_of(second)}")) as models:
            assert [product(models, bundle) for _ in range(20)] == [9] * 20
        assert 2 < admin.get_inference_statistics(name).model_stats[0].execution_count < 19


def test_the_native_repository_is_valid(client, tmp_path, trained):
    client.create_collection("c", "glyphs")
    assert run("triton-repository", tmp_path / "models", "--no-shipped").returncode == 0
    write_repository([int8 := trained(2, 1, precision="int8")], tmp_path / "models", Backend.NATIVE)
    configs = {}
    for folder in (tmp_path / "models").iterdir():
        onnx.load(folder / "1" / "model.onnx")
        configs[folder.name] = text_format.Parse((folder / "config.pbtxt").read_text(), pb.ModelConfig())
    assert {(config.name, config.backend) for config in configs.values()} == {
        (name_of(GLYPH, "encoder"), "onnxruntime"),
        (name_of(int8, "net"), "onnxruntime"),
    }
    batched, single = configs[name_of(GLYPH, "encoder")], configs[name_of(int8, "net")]
    kinds = pb.ModelInstanceGroup
    assert (batched.max_batch_size, batched.instance_group[0].kind) == (BATCH, kinds.KIND_AUTO)
    assert (single.max_batch_size, single.instance_group[0].kind) == (0, kinds.KIND_CPU)
    assert (batched.input[0].dims, single.input[0].dims) == ([48, 48], [1, 4])
