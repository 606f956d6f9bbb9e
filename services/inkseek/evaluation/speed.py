"""Speed and memory through the real command and servers, beside the peer in the same run."""

import base64
import http.client
import io
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from inkseek.client import Client
from inkseek.evaluation.bench import Bench, seconds_of
from inkseek.evaluation.report import Table
from inkseek.inference.convert import converted
from inkseek.jobs.datasets import read_rows
from inkseek.progress import Progress

_PEER_PHOTOS = 120
_LARGE_PHOTOS = 100
_LARGE_SIZE = (4032, 3024)
_UNCHANGED_FILES = 10_000
_QUERIES = 60


def speed(data: Path, progress: Progress) -> list[Table]:
    """Run it on a quiet machine. Our times include starting the command; the peer's leave out loading it."""
    from inkseek.evaluation.peer import Peer

    photos = [row["image"] for row in read_rows(data, "sketchy_photos")]
    queries = [row["image"] for row in read_rows(data, "sketchy_sketches")[:: len(photos) // _QUERIES]]
    large = [_enlarged(photo) for photo in photos[:_LARGE_PHOTOS]]
    indexing, latency = Table("Indexing"), Table("One sketch query, in milliseconds")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        converted(bench.settings, progress)
        sets = {"tenth": photos[-len(photos) // 10 :], "all": photos, "large": large}
        runs = {name: bench.index(name, files, progress) for name, files in sets.items()}
        repeated = photos * (_UNCHANGED_FILES // len(photos))
        bench.index("many", repeated, progress, home="all")
        unchanged = bench.run("all", "index", bench.folder / "many", "-c", "many")
        cold = [
            bench.run("all", "search", bench.query(query), "-c", "all")["seconds"] for query in queries[:5]
        ]
        peer = Peer(bench.settings)
        peer.search(queries[0])
        for name, title in {"tenth": "photos", "all": "photos", "large": "12-megapixel photos"}.items():
            ours, sample = len(sets[name]) / runs[name]["seconds"], sets[name][:_PEER_PHOTOS]
            theirs = len(sample) / seconds_of(partial(peer.add, sample, progress))
            row = {
                "a second": ours,
                "the peer": theirs,
                "ratio": ours / theirs,
                "peak MB": runs[name]["peak MB"],
            }
            indexing.rows[f"{len(sets[name]):,} {title}"] = row
        indexing.rows[f"{len(repeated):,} unchanged files"] = unchanged
        with bench.server("all") as (host, address), Client(address) as client:
            connection = http.client.HTTPConnection(host)
            askers: dict[str, Callable[[bytes], object]] = {
                "the peer": peer.search,
                "gRPC": partial(client.search, "all"),
                "HTTP": partial(_post, connection),
            }
            times = {
                name: [1000 * seconds_of(partial(ask, query)) for query in queries]
                for name, ask in askers.items()
            }
    for name, each in (times | {"the command, from cold": [1000 * seconds for seconds in cold]}).items():
        median, slow = np.percentile(each, [50, 95]).tolist()
        latency.rows[name] = {
            "median": median,
            "p95": slow,
            "of the peer's": median / float(np.median(times["the peer"])),
        }
    return [indexing, latency]


def _post(connection: http.client.HTTPConnection, image: bytes) -> object:
    connection.request(
        "POST", "/v1/collections/all:search", json.dumps({"image": base64.b64encode(image).decode()})
    )
    return json.load(connection.getresponse())["hits"]


def _enlarged(photo: bytes) -> bytes:
    """With grain, so that the file is as large as a camera's."""
    pixels = np.asarray(
        Image.open(io.BytesIO(photo)).convert("RGB").resize(_LARGE_SIZE, Image.Resampling.BILINEAR)
    )
    grain = np.random.default_rng(0).integers(12, size=(*pixels.shape[:2], 1), dtype=np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(np.minimum(pixels, 244) + grain).save(buffer, "JPEG", quality=92)
    return buffer.getvalue()
