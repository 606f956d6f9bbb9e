import base64
import io
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from openapi_spec_validator import validate
from PIL import Image

from tests.support import photo

ROOT = Path(__file__).parents[2]
ID = "folder/a b?#%:list 甲.jpg"


def image(seed):
    return base64.b64encode(photo(seed)).decode()


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as opened:
        opened.post("/v1/collections", json={"name": "c", "representations": ["outline"]}).raise_for_status()
        item = {"id": ID, "image": image(1), "metadata": {"year": 1899}}
        opened.post("/v1/collections/c/items", json=item).raise_for_status()
        yield opened


def test_search(http):
    assert http.get("/readyz").status_code == 200
    for query in (
        {"image": image(1), "pageSize": 10, "mode": "MODE_INSTANT"},
        {"strokes": [{"x": [0, 9], "y": [0, 5]}]},
    ):
        (hit,) = http.post("/v1/collections/c:search", json=query).json()["hits"]
        assert (hit["id"], hit["label"], hit["metadata"]) == (ID, "", {"year": 1899})


def test_an_items_routes(http):
    path = f"/v1/collections/c/items/{quote(ID)}"
    assert http.patch(path, json={"label": "cat"}).json()["label"] == "cat"
    thumbnail = http.get(http.get(path).json()["thumbnailUrl"])
    assert (thumbnail.headers["content-type"], "immutable" in thumbnail.headers["cache-control"]) == (
        "image/jpeg",
        True,
    )
    tracing = http.get(f"/v1/collections/c/tracings/{quote(ID)}").json()
    assert Image.open(io.BytesIO(base64.b64decode(tracing["contours"]))).getchannel("A").getbbox()
    assert len(http.get("/v1/collections/c/items", params={"pageSize": 5}).json()["items"]) == 1
    assert (
        http.post(
            "/v1/collections/c/items:list", json={"filter": {"field": "label", "equals": "dog"}}
        ).json()["items"]
        == []
    )
    assert http.delete(path).status_code == 200
    assert (http.get(path).status_code, http.get(thumbnail.url).status_code) == (404, 404)


@pytest.mark.parametrize(
    "body",
    [b"{", b"[]", b'{"nope": 1}', b'{"pageSize": "x"}', b"[" * 100_000, b'{"text": "\\ud800"}', b"\xff"],
)
def test_bad_json_is_a_client_error(http, body):
    response = http.post("/v1/collections/c:search", content=body)
    assert (response.status_code, response.json()["error"]["reason"]) == (400, "INVALID_JSON")


def test_what_is_missing_is_a_json_error(http):
    assert (
        http.post("/v1/collections/other:search", json={}).json()["error"]["reason"] == "COLLECTION_NOT_FOUND"
    )
    assert http.get("/v2").json()["error"]["reason"] == "ROUTE_NOT_FOUND"


@pytest.mark.parametrize(
    "headers", [{"origin": "http://elsewhere.test"}, {"origin": "null"}, {"host": "elsewhere.test"}]
)
def test_a_foreign_page_cannot_drive_the_server(http, headers):
    assert http.delete("/v1/collections/c", headers=headers).status_code == 403
    assert http.get("/v1/collections/c").json()["itemCount"] == 1


def test_openapi_is_valid(http):
    description = http.get("/openapi.json").json()
    validate(description)
    assert "post" in description["paths"]["/v1/collections/{collection}:search"]


def test_the_protos_pass_lint_and_the_generated_files_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "protos/generate.py", tmp_path], check=True)
    generated = [path for path in tmp_path.rglob("*") if path.is_file()]
    stale = [
        path
        for path in generated
        if path.read_bytes() != (ROOT / "services" / path.relative_to(tmp_path)).read_bytes()
    ]
    assert generated
    assert not stale, "run `make protos`"
