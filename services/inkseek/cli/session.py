"""What commands share: their common options, and a client for this machine or for a server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from inkseek.client import Client
from inkseek.progress import Progress, silent

if TYPE_CHECKING:
    from inkseek.engine.engine import Engine


class KindName(StrEnum):
    PHOTOS = "photos"
    SKETCHES = "sketches"
    GLYPHS = "glyphs"


CollectionOption = Annotated[str, typer.Option("--collection", "-c", metavar="NAME", help="The collection.")]
ServerOption = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT",
        envvar="INKSEEK_SERVER",
        help="Work on a server, through its gRPC port; https:// turns TLS on. INKSEEK_KEY gives the key.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one line for each result.")]
KindOption = Annotated[
    KindName | None, typer.Option(help="What a new collection holds.", show_default="photos")
]
RepresentationsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--representation",
        "-r",
        metavar="NAME",
        help="meaning, outline, glyph, liu, guo, arop or arp. Repeat it to add shape signals to the first.",
    ),
]


@contextmanager
def local_engine() -> Iterator["Engine"]:
    from inkseek.engine.engine import Engine
    from inkseek.settings import read_settings

    with closing(Engine(read_settings())) as engine:
        yield engine


def local_client(engine: "Engine", progress: Progress = silent) -> Client:
    from inkseek.gateway.api.api import Api

    return Client(stub=Api(engine, local=True, progress=progress))


@contextmanager
def connect(server: str | None, progress: Progress = silent) -> Iterator[Client]:
    if server:
        with Client(server) as client:
            yield client
    else:
        with local_engine() as engine, local_client(engine, progress) as client:
            yield client
