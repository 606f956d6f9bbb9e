"""The command line, as a user runs it."""

import json
import re
import subprocess
import time

import httpx
import pytest

from inkseek.errors import NotFound
from tests.support import INKSEEK, drawing, photo, run, run_json, write_files


@pytest.fixture
def folder(tmp_path):
    return write_files(
        tmp_path / "photos", {f"l{n % 2}/{n}.jpg": photo(n) for n in range(6)} | {"bad.jpg": b"no"}
    )


def test_index_and_search(folder):
    indexed = run("index", folder, "--collection", "c", "-r", "outline")
    assert (indexed.returncode, indexed.stdout, "bad.jpg: not an image" in indexed.stderr) == (0, "", True)
    queries = [str(folder / name) for name in ("l1/3.jpg", "bad.jpg", "absent.jpg", "l0/0.jpg")]
    searched = run("search", *queries, "--collection", "c", "--top", 2, "--mode", "instant", "--json")
    lines = [json.loads(line) for line in searched.stdout.splitlines()]
    assert (searched.returncode, [line["query"] for line in lines]) == (1, queries)
    assert ["error" in line for line in lines] == [False, True, True, False]
    assert lines[0]["hits"][0].items() >= {"id": "l1/3.jpg", "label": "l1", "metadata": {}}.items()


def test_errors_are_one_line(folder):
    for arguments in (
        ("index", folder / "absent", "-c", "c"),
        ("search", "--text", "cat", "-c", "c"),
        ("train", "-c", "c"),
    ):
        result = run(*arguments)
        assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
    assert "INKSEEK_THREADS" in run("collections", INKSEEK_THREADS="many").stderr


def test_glyphs_on_a_server(tmp_path, server):
    glyphs = write_files(
        tmp_path, {f"字{n}/{hand}.png": drawing(n, hand) for n in range(3) for hand in (1, 2)}
    )
    remote = ("--collection", "g", "--server", server.grpc_address)
    assert run_json("index", glyphs, "--kind", "glyphs", *remote)[0]["created"] == 6
    assert run_json("recognize", glyphs / "字1/2.png", *remote)[0]["candidates"][0]["label"] == "字1"
    assert run_json("reindex", "-r", "liu", *remote)[0]["representations"] == ["liu"]
    assert [each["state"] for each in run_json("operations", *remote)] == ["STATE_SUCCEEDED"]
    assert (
        run(
            "collections", *remote[2:], "delete", "g", "--yes", INKSEEK_HOME=str(tmp_path / "other")
        ).returncode
        == 0
    )
    assert run_json("collections", *remote[2:]) == []


def test_a_server_sees_what_the_command_indexes(folder, client):
    client.create_collection("photos", representations=["outline"])
    command = [INKSEEK, "serve", folder, "--port", "0", "--grpc-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://[\d.:]+", process.stderr.readline())[0]
            assert any(line.startswith("Ready") for line in process.stderr)
            run_json("index", write_files(folder, {"new.jpg": photo(9)}), "-c", "photos")
            found = httpx.post(
                f"{url}/v1/collections/photos:search", json={"itemId": "l0/0.jpg"}, trust_env=False
            )
            assert "new.jpg" in [hit["id"] for hit in found.json()["hits"]]
        finally:
            process.terminate()
            process.communicate()
    assert process.returncode == 0


def count(client):
    try:
        return client.collection("c").item_count
    except NotFound:
        return 0


@pytest.mark.parametrize("kills", [1, pytest.param(8, marks=pytest.mark.slow)])
def test_indexing_survives_being_killed(tmp_path, client, kills):
    total = 600 * kills
    folder = write_files(tmp_path, {f"{n}.jpg": photo(n) for n in range(total)})
    for _ in range(kills):
        before = count(client)
        with subprocess.Popen(
            [INKSEEK, "index", folder, "-c", "c", "-r", "outline"], stderr=subprocess.DEVNULL
        ) as process:
            while (acknowledged := count(client)) == before and process.poll() is None:
                time.sleep(0.01)
            process.kill()
        assert acknowledged <= count(client) < total
    kept = count(client)
    assert (
        run_json("index", folder, "-c", "c")[0].items()
        >= {"unchanged": kept, "created": total - kept}.items()
    )
    assert all(client.image("c", item.id) for item in client.items("c"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "job", [("reindex", "-r", "guo"), ("train", "--epochs", "30")], ids=["reindex", "train"]
)
def test_a_killed_job_leaves_the_active_version_and_resumes(tmp_path, client, job):
    glyphs = write_files(
        tmp_path, {f"{n}/{hand}.png": drawing(n, hand) for n in range(30) for hand in range(1, 9)}
    )
    run_json("index", glyphs, "-c", "g", "--kind", "glyphs")
    before = client.collection("g")
    with subprocess.Popen([INKSEEK, *job, "-c", "g"], stderr=subprocess.PIPE, text=True) as process:
        assert any(re.match(r"(Encoding|Training): \d\d", line) for line in process.stderr)
        process.kill()
    assert client.collection("g") == before
    assert client.recognize("g", drawing(3, 99)).candidates[0].label == "3"
    report = run_json(*job, "-c", "g")[0]
    assert report.get("validated") or report["encoded"] < 240


def test_a_default_search_imports_nothing_heavy(folder, model):
    run_json("index", folder, "-c", "c", INKSEEK_MODEL=model)
    imports = run("search", folder / "l0/0.jpg", "-c", "c", PYTHONPROFILEIMPORTTIME="1").stderr
    packages = {line.split("|")[-1].strip().split(".")[0] for line in imports.splitlines()}
    assert "onnxruntime" in packages
    assert not packages & {
        "alembic",
        "faiss",
        "grpc",
        "numba",
        "onnx",
        "pyarrow",
        "pymilvus",
        "scipy",
        "torch",
    }
