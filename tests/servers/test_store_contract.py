"""What a folder and S3 must both do."""

import time

import pytest

from inkseek.catalog.store import digest_of
from inkseek.engine.storage import open_store
from inkseek.errors import InvalidArgument, NotFound, Unavailable
from inkseek.settings import Settings
from inkseek.stack.s3 import s3
from tests.servers.conftest import SERVERS
from tests.support import write_files

FILES = {"bundle.json": b"{}", "model.onnx": bytes(range(256)) * 50_000}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_images_come_and_go(on_store):
    store = open_store(Settings(**on_store))
    digest = store.put_image(b"picture")
    assert digest == store.put_image(b"picture") == digest_of(b"picture")
    assert open_store(Settings(**on_store)).image(digest) == b"picture"
    for _ in range(2):
        store.delete_image(digest)
    with pytest.raises(NotFound):
        store.image(digest)


def test_bundles_come_and_go(on_store, tmp_path):
    store = open_store(Settings(**on_store))
    for digest in ("ab", "ab", "abc"):
        store.put_bundle(digest, write_files(tmp_path / "source", FILES))
    for _ in range(2):
        store.delete_bundle("ab")
    with pytest.raises(NotFound):
        store.bundle("ab")
    assert contents(store.bundle("abc")) == FILES


def test_a_bundle_is_downloaded_once_and_checked(on_s3, tmp_path):
    store = open_store(Settings(**on_s3))
    store.put_bundle("ab", write_files(tmp_path / "source", FILES))
    store.bundle("ab")
    store._bucket.put("bundles/ab/model.onnx", b"damaged")
    assert contents(open_store(Settings(**on_s3)).bundle("ab")) == FILES
    with pytest.raises(NotFound, match="damaged"):
        open_store(Settings(**on_s3 | {"cache": tmp_path / "other"})).bundle("ab")


def test_bad_settings_are_named_and_the_secret_is_not(on_s3):
    for name, value in {"store_url": "bucket", "store_endpoint": "127.0.0.1:1"}.items():
        with pytest.raises(InvalidArgument, match=name.upper()):
            open_store(Settings(**on_s3 | {name: value}))
    with pytest.raises(InvalidArgument, match="STORE_SECRET_KEY"):
        open_store(Settings(**on_s3 | {"store_secret_key": None}))
    with pytest.raises(Unavailable) as refused:
        open_store(Settings(**on_s3 | {"store_secret_key": "hunter2"})).put_image(b"picture")
    assert "hunter2" not in str(refused.value)


@pytest.mark.slow
def test_writes_survive_a_crash(s3_server, on_s3):
    store = open_store(Settings(**on_s3))
    images = {store.put_image(content): content for content in (bytes([n]) * 5_000 for n in range(50))}
    s3_server.kill()
    started = time.monotonic()
    with pytest.raises(Unavailable):
        store.image(next(iter(images)))
    assert time.monotonic() - started < 5
    # A later run has other inner ports.
    with s3(SERVERS, s3_server.log.parent, int(on_s3["store_endpoint"].rpartition(":")[2])):
        assert {digest: store.image(digest) for digest in images} == images
    s3_server.start().wait_until_ready()
    assert {digest: store.image(digest) for digest in images} == images
