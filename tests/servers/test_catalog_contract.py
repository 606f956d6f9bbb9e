"""What SQLite and PostgreSQL must both do."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from inkseek.catalog import schema
from inkseek.catalog.filters import OneOf, StartsWith
from inkseek.catalog.keys import Role
from inkseek.catalog.records import Encoding, Origin, State, Write
from inkseek.catalog.snapshot import snapshot
from inkseek.catalog.store import digest_of
from inkseek.engine.storage import open_catalog, open_database
from inkseek.errors import AlreadyExists, FailedPrecondition, InkseekError, NotFound, Unavailable
from inkseek.settings import Settings

AWKWARD = ["a", "B", "_", "%s", ":x", "a b", "é", "'; DROP TABLE items; --", '"\\', "\\", "甲骨" * 170]


def encoding(fingerprint):
    return Encoding("outline", 1, None, fingerprint, False)


def write(id, image=b"image", **fields):
    plain = {"label": "", "metadata": {}, "original": None, "vectors": {"f": np.ones(4, np.float16)}}
    return Write(id=id, working_copy=image, **plain | fields)


def create(catalog, name="c"):
    return catalog.collections.create(name, "photos", [encoding("f")], {})


def test_the_migrations_give_the_schema_and_a_newer_catalog_is_refused(catalog, on_database):
    with catalog.database.writing() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(FailedPrecondition, match="newer"):
        open_database(Settings(**on_database))


def test_processes_can_start_together_on_an_empty_database(on_database, monkeypatch):
    for name, value in on_database.items():
        monkeypatch.setenv(f"INKSEEK_{name.upper()}", value)
    script = (
        "import alembic.command; from inkseek.engine.storage import *; print(flush=True); input();"
        "print(open_database(Settings()).identity())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    children = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(3)]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write(b"\n")
    assert len({child.communicate()[0] for child in children}) == 1
    assert [child.returncode for child in children] == [0, 0, 0]


def test_awkward_text_stays_data_and_pages_in_byte_order(catalog):
    collection = create(catalog)
    writes = [write(each, label=each, metadata={each: each}, origin=Origin(each, each)) for each in AWKWARD]
    catalog.items.put(collection, writes)
    paged = [""]
    while page := catalog.items.page(collection, None, paged[-1], 3):
        paged += [item.id for item in page]
    assert paged[1:] == [*catalog.items.origins(collection, "", 99)] == sorted(AWKWARD, key=str.encode)
    for text in AWKWARD:
        item = catalog.items.get(collection, text)
        assert (item.label, item.metadata) == (text, {text: text})
        assert catalog.items.by_keys([item.key]) == {item.key: item}
        for where in (OneOf("id", (text,)), OneOf("label", (text,)), StartsWith(f"metadata.{text}", text)):
            assert catalog.items.keys(collection, where).tolist() == [item.key]
    assert catalog.items.by_keys([]) == {}
    with pytest.raises(NotFound):
        catalog.items.get(collection, "a\0")


def test_changes_give_every_write_and_keys_are_not_reused(catalog):
    collection = create(catalog)
    (kept, _), (gone, _) = catalog.items.put(collection, [write("kept"), write("gone", b"other")])
    catalog.items.delete(collection, ["gone"])
    [(new, _)] = catalog.items.put(collection, [write("gone")])
    assert catalog.items.describe(collection, "kept", "label", None).key == kept.key
    [changes] = catalog.vectors.changes(collection, collection.active, 1)
    assert changes.touched.tolist() == [gone.key, new.key, kept.key]
    assert sorted(changes.rows.keys) == [kept.key, new.key]
    assert changes.rows.vectors[0].tolist() == [[1] * 4] * 2
    assert catalog.vectors.changed_keys(collection, 3, 9).tolist() == [kept.key]
    assert catalog.vectors.of_image(gone.image) == {}


def test_versions_operations_and_keys(catalog):
    collection = create(catalog)
    with pytest.raises(AlreadyExists):
        create(catalog)
    [(item, _)] = catalog.items.put(collection, [write("a")])
    operation = catalog.operations.start(collection, "reindex").id
    version = catalog.versions.begin(operation, collection, [encoding("e")], {})
    catalog.versions.announce(operation, collection, version)
    assert [*catalog.vectors.unencoded(collection, version)] == [item.image]
    catalog.vectors.put({item.image: {"e": np.zeros(2, np.float16)}})
    catalog.versions.activate(operation, collection, version)
    assert catalog.operations.update(operation, state=State.SUCCEEDED, report={"n": 1})
    assert [each.report for each in catalog.operations.recent(collection)] == [{"n": 1}]
    now = catalog.collections.get("c")
    assert (now.active, now.previous) == (version, collection.active)
    key, secret = catalog.keys.create("partner", Role.READ, [collection])
    assert catalog.keys.with_secret(secret) == key
    catalog.collections.delete(collection)
    assert (catalog.versions.ids(), catalog.vectors.of_image(item.image)) == (set(), {})


def test_a_failed_transaction_leaves_nothing(catalog):
    collection = create(catalog)
    with pytest.raises(KeyError), catalog.database.writing() as connection:
        connection.execute(schema.collections.update().values(item_count=7))
        raise KeyError
    assert catalog.collections.get("c") == collection


@pytest.mark.parametrize(("first", "second"), [(True, False), (False, True), (True, True)])
def test_a_transaction_alone_overlaps_no_other(catalog, first, second):
    entered = threading.Event()

    def enter():
        with catalog.database.writing(alone=second):
            entered.set()

    with catalog.database.writing(alone=first):
        (thread := threading.Thread(target=enter)).start()
        assert not entered.wait(0.3)
    thread.join()
    assert entered.is_set()


def test_writers_that_share_images_lose_none(catalog):
    collections = [create(catalog, name) for name in "ab"]

    def churn(seed):
        collection, rng = collections[seed % 2], np.random.default_rng(seed)
        for _ in range(8):
            writes = [write(f"{seed}/{n}", b"%d" % image) for n, image in enumerate(rng.permutation(12)[:6])]
            catalog.items.put(collection, writes)
            catalog.items.delete(collection, [f"{seed}/{n}" for n in range(4)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(churn, range(4)))
    for collection in catalog.collections.all():
        items = catalog.items.page(collection, None, "", 99)
        assert len(items) == collection.item_count == 4
        assert all(catalog.store.image(each.image) and catalog.vectors.of_image(each.image) for each in items)


def test_a_snapshot_keeps_what_is_deleted_meanwhile(catalog):
    collection = create(catalog)
    catalog.items.put(collection, [write("old", b"old")])
    with snapshot(catalog.database, "c") as moment:
        catalog.items.delete(collection, ["old"])
        catalog.items.put(collection, [write("new")])
        [(item, vectors)] = moment.items()
        assert (item.id, [*vectors], catalog.store.image(item.image)) == ("old", ["f"], b"old")
    catalog.items.put(collection, [write("newer")])
    with pytest.raises(NotFound):
        catalog.store.image(digest_of(b"old"))


def test_a_catalog_made_again_has_another_identity(catalog, on_database, home):
    before = catalog.database.identity()
    with catalog.database.writing() as connection:
        if on_database:
            connection.exec_driver_sql("DROP SCHEMA public CASCADE")
            connection.exec_driver_sql("CREATE SCHEMA public")
    catalog.database.close()
    (home / "catalog.sqlite").unlink(missing_ok=True)
    again = open_database(Settings(**on_database))
    assert again.identity() != before
    again.close()


def test_no_message_holds_the_password(on_postgres):
    place = on_postgres["database_url"].partition("@")[2]
    for start in ("postgresql://inkseek:hunter2@", "mysql://inkseek:hunter2@", "inkseek:hunter2@"):
        with pytest.raises(InkseekError) as refused:
            open_database(Settings(database_url=start + place))
        assert "hunter2" not in f"{refused.value} {refused.value.__cause__}"


def test_postgres_is_used_again_after_a_crash(postgres_server, on_postgres):
    catalog, idle = (open_catalog(Settings(**on_postgres)) for _ in range(2))
    catalog.items.put(collection := create(catalog), [write("a")])
    postgres_server.kill()
    try:
        started = time.monotonic()
        with pytest.raises(Unavailable):
            while time.monotonic() - started < 5:  # A backend outlives its server for a moment.
                catalog.collections.all()
                time.sleep(0.05)
    finally:
        postgres_server.start().wait_until_ready()
    for each in (catalog, idle):
        assert each.items.get(collection, "a").id == "a"
        each.database.close()
