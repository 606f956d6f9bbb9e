from inkseek.catalog.records import Origin
from inkseek.client import Client
from inkseek.engine.encoders import Encoders
from inkseek.engine.ingest import Entry
from inkseek.gateway.api.api import Api
from inkseek.jobs.archive.exporting import export_collection
from inkseek.jobs.archive.importing import import_collection
from tests.support import drawing, ids


def test_from_a_laptop_to_a_cluster_and_back(
    engine, client, open_engine, on_postgres, on_s3, tmp_path, monkeypatch
):
    client.create_collection("c", "glyphs", ["guo"])
    entries = [
        Entry(
            f"'\\甲{n}",
            drawing(n),
            "骨" * 300,
            {"n": [n, 0.1, "\0"]},
            Origin("f", str(n)),
            keep_original=n < 3,
        )
        for n in range(5)
    ]
    list(engine.ingest.put(engine.collection("c"), entries))
    client.wait(client.reindex("c", ["glyph"]))
    client.delete("c", entries[0].id)
    export_collection(engine.catalog, "c", tmp_path / "laptop")
    monkeypatch.setattr(Encoders, "complete", None)

    cluster = open_engine(home=tmp_path / "home", **on_postgres, **on_s3)
    import_collection(cluster.catalog, tmp_path / "laptop", tmp_path)
    export_collection(cluster.catalog, "c", tmp_path / "cluster")
    assert (tmp_path / "cluster").read_bytes() == (tmp_path / "laptop").read_bytes()

    remote = Client(stub=Api(cluster))
    assert ids(remote.search("c", drawing(1))) == ids(client.search("c", drawing(1)))
    assert [*remote.origins("c")] == [*client.origins("c")]
    assert remote.item("c", entries[1].id).create_time == client.item("c", entries[1].id).create_time
    assert remote.image("c", entries[1].id) == drawing(1)
    assert remote.wait(remote.rollback("c"))["encoded"] == 0
