"""The full stack beside the embedded engine: whether they agree, and what the split costs."""

import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from inkseek.client import Client
from inkseek.evaluation.bench import Bench, seconds_of
from inkseek.evaluation.report import Table
from inkseek.jobs.datasets import read_rows
from inkseek.progress import Progress
from inkseek.v1.service_pb2 import CreateItemRequest

_QUERIES = 75
_DEPLOYMENTS = {"embedded": ("serve",), "full stack": ("up", "--full")}
_RANKINGS = {"held in memory": {}, "through the vector index": {"INKSEEK_EXACT_SEARCH_LIMIT": "0"}}


def split(data: Path, progress: Progress) -> list[Table]:
    """Each deployment encodes the photos itself. It needs the servers that `make servers` installs."""
    sketches, photos = (read_rows(data, f"sketchy_{name}", split="dev") for name in ("sketches", "photos"))
    queries = [row["image"] for row in sketches[:: len(sketches) // _QUERIES]]
    table = Table(
        f"{len(queries)} sketches search {len(photos):,} photos through gRPC; medians in milliseconds"
    )
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        for ranking, variables in _RANKINGS.items():
            with ExitStack() as stops:
                clients = {}
                for name, command in _DEPLOYMENTS.items():
                    _, address = stops.enter_context(bench.server(name, command, **variables))
                    client = clients[name] = stops.enter_context(Client(address))
                    if not list(client.collections()):
                        client.create_collection("c")
                        requests = (
                            CreateItemRequest(collection="c", id=row["id"], image=row["image"])
                            for row in photos
                        )
                        for done, _result in enumerate(client.ingest(requests), 1):
                            progress(f"Indexing: {name}", done, len(photos))
                table.rows[ranking] = _compare(clients, queries)
    return [table]


def _compare(clients: dict[str, Client], queries: list[bytes]) -> dict[str, float]:
    """The deployments take turns, so that both meet the same noise."""
    tens = [
        [{hit.id for hit in client.search("c", query).hits} for client in clients.values()]
        for query in queries
    ]
    times = [
        [1000 * seconds_of(partial(each.search, "c", query)) for each in clients.values()]
        for query in queries
    ]
    medians = np.median(times, axis=0).tolist()
    shared = float(np.mean([len(first & second) / 10 for first, second in tens]))
    return {
        "top ten shared": shared,
        **dict(zip(clients, medians, strict=True)),
        "added": medians[1] - medians[0],
    }
