import io
import json
import tarfile

import pytest

from inkseek.catalog.records import Origin
from inkseek.catalog.store import digest_of
from inkseek.engine.ingest import Entry
from inkseek.errors import AlreadyExists, FailedPrecondition, InkseekError, InvalidArgument, NotFound
from inkseek.jobs.archive import importing
from inkseek.jobs.archive.container import Writer
from inkseek.jobs.archive.exporting import export_collection
from inkseek.jobs.archive.importing import import_collection
from tests.support import drawing, ids, run


@pytest.fixture
def archive(engine, client, tmp_path):
    client.create_collection("c", "glyphs")
    entries = [Entry(str(n), drawing(n), "甲", {"n": n}, Origin("folder", "stamp")) for n in range(4)]
    list(engine.ingest.put(engine.collection("c"), entries))
    export_collection(engine.catalog, "c", tmp_path / "c.inkseek")
    return tmp_path / "c.inkseek"


def members(path):
    with tarfile.open(path) as tar:
        return [(each.name.partition("/")[0], tar.extractfile(each).read()) for each in tar][:-1]


def repacked(contents):
    writer = Writer(buffer := io.BytesIO())
    for kind, content in contents:
        writer.add(kind, content)
    writer.finish()
    return buffer.getvalue()


def edited(path, kind, **changes):
    """With the first member of a kind changed, and every name in order."""
    contents = members(path)
    at = [each for each, _ in contents].index(kind)
    contents[at] = kind, json.dumps(json.loads(contents[at][1]) | changes).encode()
    return repacked(contents)


def test_the_commands_copy_a_collection(archive, client):
    assert run("export", "--collection", "c", archive).returncode == 0
    done = run("import", archive, "--collection", "copy")
    assert done.returncode == 0, done.stderr
    assert ids(client.search("copy", drawing(1))) == ids(client.search("c", drawing(1)))


def test_an_existing_name_is_refused_even_if_it_appears_meanwhile(archive, engine, client, tmp_path):
    with pytest.raises(AlreadyExists):
        import_collection(engine.catalog, archive, tmp_path)
    with pytest.raises(AlreadyExists):
        import_collection(
            engine.catalog, archive, tmp_path, "d", lambda *_: client.create_collection("d", "glyphs")
        )
    assert (client.collection("d").item_count, len(engine.catalog.versions.ids())) == (0, 2)


def test_writes_go_on_during_an_export_and_are_not_in_it(archive, engine, client):
    before = archive.read_bytes()

    def meanwhile(stage, done, total):
        if done == 1:
            client.add("c", drawing(9), "3", replace=True)
            client.delete_collection("c")

    export_collection(engine.catalog, "c", archive, meanwhile)
    assert archive.read_bytes() == before


def test_a_failed_export_leaves_the_old_file(archive, engine):
    before = archive.read_bytes()
    engine.catalog.store.delete_image(engine.catalog.items.get(engine.collection("c"), "2").image)
    with pytest.raises(FailedPrecondition, match="'2'"):
        export_collection(engine.catalog, "c", archive)
    with pytest.raises(NotFound):
        export_collection(engine.catalog, "absent", archive)
    assert ([*archive.parent.iterdir()], archive.read_bytes()) == ([archive], before)


def test_a_bad_archive_leaves_nothing(archive, engine, client, home, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_BATCH_ITEMS", 1)
    whole, contents = archive.read_bytes(), members(archive)
    last_image, origins = (whole.rindex(contents[at][1]) for at in (-2, -1))
    record = json.dumps({"files": {"../../escaped": digest_of(b"x")}}).encode()
    manifest = json.loads(contents[0][1])
    manifest["versions"][0][0]["bundle"] = digest_of(record)
    bad = {
        "empty file": b"",
        "invalid header|bad checksum": drawing(1),
        "does not match": whole[:last_image] + b"?" + whole[last_image + 1 :],
        "unexpected end": whole[: last_image + 9],
        "'end'": whole[: origins - 512],
        "missing or out of order": whole[: origins - 512] + whole[origins + 512 :],
        "format 2": edited(archive, "manifest", format=2, versions=None),
        "not a collection name": edited(archive, "manifest", name="../c"),
        "vectors": edited(archive, "item", vectors={}),
        "NUL": edited(archive, "item", id="\0"),
        "escaped": repacked(
            [("manifest", json.dumps(manifest).encode()), ("bundle", record), ("bundle", b"x")]
        ),
    }
    client.delete_collection("c")
    for cause, content in bad.items():
        archive.write_bytes(content)
        with pytest.raises((InvalidArgument, FailedPrecondition), match=cause):
            import_collection(engine.catalog, archive, tmp_path / "scratch")
        assert not engine.catalog.versions.ids()
        assert not [*home.glob("images/*/*"), *home.glob("bundles/*"), *tmp_path.rglob("escaped")]


def test_an_import_that_dies_is_unseen_and_can_be_repeated(archive, engine, client, tmp_path, monkeypatch):
    def die(*_):
        raise InkseekError("DIED", "died")

    with monkeypatch.context() as patch, pytest.raises(InkseekError, match="died"):
        patch.setattr(engine.catalog.collections, "discard", die)
        import_collection(engine.catalog, archive, tmp_path, "d", die)
    assert [each.name for each in client.collections()] == ["c"]
    assert import_collection(engine.catalog, archive, tmp_path, "d").item_count == 4
    assert len(engine.catalog.versions.ids()) == 2
