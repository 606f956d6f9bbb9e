"""`inkseek export` and `inkseek import`."""

from pathlib import Path
from typing import Annotated

import typer

from inkseek.cli.session import CollectionOption, local_engine
from inkseek.cli.terminal import progress_bars, say

File = Annotated[Path, typer.Argument(metavar="FILE", help="The archive.")]


def export(file: File, collection: CollectionOption) -> None:
    """Write a collection to one file, with its images, vectors and models."""
    from inkseek.jobs.archive.exporting import export_collection

    with progress_bars() as progress, local_engine() as engine:
        count = export_collection(engine.catalog, collection, file, progress)
    say(f"Exported {collection!r} to {file}. Items: {count:,}.")


def import_(
    file: File,
    collection: Annotated[
        str | None,
        typer.Option(
            "--collection", "-c", metavar="NAME", help="Its new name.", show_default="the exported name"
        ),
    ] = None,
) -> None:
    """Make a collection from an exported file, without encoding anything."""
    from inkseek.jobs.archive.importing import import_collection

    with progress_bars() as progress, local_engine() as engine:
        made = import_collection(engine.catalog, file, engine.settings.cache, collection, progress)
    say(f"Imported {made.name!r}. Items: {made.item_count:,}.")
