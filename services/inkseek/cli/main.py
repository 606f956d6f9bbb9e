"""The `inkseek` command."""

import os
import sys

# Work is spread over images and queries. Libraries that also spread each one would only compete for cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import typer

from inkseek.cli import archive, collections, evaluate, index, jobs, keys, search, serve, service, up
from inkseek.cli.terminal import say
from inkseek.errors import InkseekError

app = typer.Typer(help="Find images by drawing.", no_args_is_help=True, pretty_exceptions_enable=False)
for command in (
    index.index,
    search.search,
    search.recognize,
    serve.serve,
    up.up,
    service.service,
    service.triton_repository,
    jobs.reindex,
    jobs.train,
    jobs.operations,
    archive.export,
):
    app.command()(command)
app.command("import")(archive.import_)
app.command("eval")(evaluate.evaluate)
app.add_typer(collections.app, name="collections")
app.add_typer(keys.app, name="keys")


def main() -> None:
    try:
        app()
    except (InkseekError, OSError, UnicodeEncodeError) as error:
        say(f"Error: {error}")
        sys.exit(1)
