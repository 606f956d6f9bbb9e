"""An engine with a home of its own, so that a benchmark never touches the user's collections."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from inkseek.catalog.records import Collection
from inkseek.engine.engine import Engine
from inkseek.engine.ingest import Entry
from inkseek.errors import InkseekError
from inkseek.jobs.datasets import Row
from inkseek.preprocess.service import Kind
from inkseek.progress import Progress
from inkseek.settings import Settings, read_settings

_SHARED = ("cache", "model", "model_dir", "threads")


def scratch_settings(home: Path) -> Settings:
    """The user's model and threads, and the defaults for all else."""
    return Settings.model_construct(home=home, **{name: getattr(read_settings(), name) for name in _SHARED})


def scratch_variables(home: Path) -> dict[str, str]:
    """`scratch_settings`, as the environment of a command."""
    shared = {f"INKSEEK_{name.upper()}" for name in _SHARED}
    kept = {
        name: value for name, value in os.environ.items() if name in shared or not name.startswith("INKSEEK_")
    }
    return kept | {"INKSEEK_HOME": str(home)}


@contextmanager
def scratch_engine() -> Iterator[Engine]:
    with tempfile.TemporaryDirectory() as home, closing(Engine(scratch_settings(Path(home)))) as engine:
        yield engine


def fill(engine: Engine, kind: Kind, rows: Sequence[Row], progress: Progress) -> Collection:
    """A collection with the kind's default representations. Its keys follow the order of `rows`."""
    collection = engine.create_collection(kind, kind, progress=progress)
    entries = (Entry(str(row["id"]), row["image"], row["label"], keep_original=False) for row in rows)
    for done, outcome in enumerate(engine.ingest.put(collection, entries), 1):
        if isinstance(outcome.result, InkseekError):
            raise outcome.result
        progress("Indexing", done, len(rows))
    return engine.collection(kind)
