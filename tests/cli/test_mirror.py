import datetime
import json
import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.protobuf.json_format import MessageToDict

from inkseek.cli.mirror import Mirror
from inkseek.errors import InkseekError
from inkseek.jobs.sources import open_source
from inkseek.progress import silent
from tests.support import photo, strokes, write_files


@pytest.fixture
def folder(tmp_path, client):
    client.create_collection("c", representations=["outline"])
    return write_files(
        tmp_path / "photos", {"cats/1.jpg": photo(1), "dogs/old/2.JPG": photo(2), "3.jpg": photo(3)}
    )


def mirror(client, path):
    summary = Mirror(client, "c", open_source(path), silent).run()
    return {**+summary.counts}, dict(summary.failures)


def labels(client):
    return {item.id: item.label for item in client.items("c")}


def test_ids_are_paths_and_labels_are_folders(client, folder):
    write_files(
        folder,
        {"notes.txt": b"x", ".hidden/4.jpg": photo(4), "._3.jpg": b"x", os.fsdecode(b"\xe9.jpg"): photo(5)},
    )
    (folder / "cats/loop").symlink_to(folder)
    assert mirror(client, folder) == ({"created": 4, "encoded": 4}, {})
    assert labels(client) == {"3.jpg": "", "cats/1.jpg": "cats", "dogs/old/2.JPG": "old", "\\xe9.jpg": ""}


def test_a_second_run_handles_only_what_changed(client, folder):
    mirror(client, folder)
    assert mirror(client, folder) == ({"unchanged": 3}, {})
    (folder / "cats/1.jpg").rename(folder / "dogs/1.jpg")
    (folder / "3.jpg").write_bytes(photo(4))
    assert mirror(client, folder)[0] == {
        "created": 1,
        "updated": 1,
        "unchanged": 1,
        "removed": 1,
        "encoded": 1,
    }


def test_bad_files_are_listed_and_lose_nothing(client, folder):
    mirror(client, folder)
    write_files(folder, {"3.jpg": photo(3)[:700], "empty.png": b"", "new.jpg": photo(9)})
    failures = mirror(client, folder)[1]
    assert ("cut short" in failures["3.jpg"], "0 bytes" in failures["empty.png"]) == (True, True)
    assert {"3.jpg", "new.jpg"} <= labels(client).keys()


def test_a_users_edits_and_deletions_outlast_a_run(client, folder):
    mirror(client, folder)
    client.update("c", "cats/1.jpg", label="Tom", metadata={"age": 3})
    client.delete("c", "3.jpg")
    client.add("c", photo(8), "uploaded")
    (folder / "cats/1.jpg").write_bytes(photo(7))
    mirror(client, folder)
    assert labels(client) == {"cats/1.jpg": "Tom", "dogs/old/2.JPG": "old", "uploaded": ""}
    assert client.item("c", "cats/1.jpg").metadata["age"] == 3


def test_a_missing_or_empty_folder_deletes_nothing(client, folder):
    mirror(client, folder)
    shutil.rmtree(folder / "cats")
    (folder / "cats").symlink_to(folder / "unmounted")
    assert "cats" in mirror(client, folder)[1]
    shutil.rmtree(folder)
    with pytest.raises(InkseekError, match="does not exist"):
        mirror(client, folder)
    folder.mkdir()
    with pytest.raises(InkseekError, match="no images"):
        mirror(client, folder)
    assert len(labels(client)) == 3


def test_a_second_folder_neither_deletes_nor_overwrites(client, folder, tmp_path):
    mirror(client, folder)
    counts, failures = mirror(client, write_files(tmp_path / "more", {"3.jpg": photo(8), "4.jpg": photo(4)}))
    assert (counts["created"], [*failures], len(labels(client))) == (1, ["3.jpg"], 4)


def test_a_moved_folder_is_not_encoded_again(client, folder, tmp_path):
    mirror(client, folder)
    moved = folder.rename(tmp_path / "moved")
    assert mirror(client, moved) == ({"unchanged": 3}, {})
    (moved / "3.jpg").unlink()
    assert mirror(client, moved)[0]["removed"] == 1


def test_a_table(client, folder):
    rows = [
        {
            "id": 1,
            "image": {"bytes": photo(1)},
            "label": 7.0,
            "taken": datetime.date(1899, 1, 2),
            "big": 2**60,
        },
        {"id": 1, "image": {"bytes": photo(2)}},
        {"id": 3, "image": None},
    ]
    pq.write_table(pa.Table.from_pylist(rows), table := folder / "t.parquet")
    assert mirror(client, table)[1].keys() == {"1", "3"}
    item = client.item("c", "1")
    assert (item.label, MessageToDict(item.metadata)) == ("7", {"taken": "1899-01-02", "big": str(2**60)})
    assert mirror(client, table)[0] == {"unchanged": 1}


def test_both_forms_of_strokes_give_one_drawing(client, folder):
    columns = [[[x for x, _ in line], [y for _, y in line], [0] * len(line)] for line in strokes(1)]
    pq.write_table(
        pa.table({"strokes": [json.dumps(strokes(1)), json.dumps(columns), "{"]}),
        table := folder / "t.parquet",
    )
    assert [*mirror(client, table)[1]] == ["2"]
    assert client.image("c", "0") == client.image("c", "1")
