"""`inkseek reindex`, `inkseek train` and `inkseek operations`."""

import json
from collections.abc import Callable
from typing import Annotated, Any

import typer

from inkseek.cli.collections import print_json
from inkseek.cli.session import CollectionOption, JsonOption, RepresentationsOption, ServerOption, connect
from inkseek.cli.terminal import progress_bars, say, show
from inkseek.client import Client
from inkseek.v1.resources_pb2 import Operation
from inkseek.v1.service_pb2 import ListOperationsRequest


def reindex(
    collection: CollectionOption,
    representations: RepresentationsOption = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Return to the shipped models and the kind's defaults.")
    ] = False,
    rollback: Annotated[bool, typer.Option("--rollback", help="Return to the previous version.")] = False,
    as_json: JsonOption = False,
    server: ServerOption = None,
) -> None:
    """Build a new index version beside the active one, and switch to it. Run it again to resume."""
    if rollback and (reset or representations):
        raise typer.BadParameter("--rollback cannot be combined with --reset or --representation")

    def start(client: Client) -> Operation:
        return (
            client.rollback(collection)
            if rollback
            else client.reindex(collection, representations or (), reset=reset)
        )

    report = _follow(server, start)
    print(json.dumps(report) if as_json else _switch(report))


def train(
    collection: CollectionOption,
    representation: Annotated[
        str,
        typer.Option(
            "--representation",
            "-r",
            metavar="NAME",
            help="glyph, liu or guo.",
            show_default="the collection's",
        ),
    ] = "",
    epochs: Annotated[
        int, typer.Option(min=0, help="Passes over the items.", show_default="by their number")
    ] = 0,
    device: Annotated[str, typer.Option(metavar="cpu|cuda", show_default="CUDA where there is one")] = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
) -> None:
    """Fit a model to a collection, and switch to it unless it validates worse. Run it again to resume."""
    report = _follow(
        server, lambda client: client.train(collection, representation, epochs=epochs, device=device)
    )
    if as_json:
        print(json.dumps(report))
        return
    left_out = "".join(f" Left out as {reason}: {count:,}." for reason, count in report["left_out"].items())
    print(f"Trained on {report['trained']:,} items and validated on {report['validated']:,}.{left_out}")
    if report["validated"]:
        rows = [
            (when, float(report[when]["top_1"]), float(report[when]["mean_average_precision"]))
            for when in ("before", "after")
        ]
        show([("", "top-1", "mAP"), *rows], indent="  ")
    print(
        _switch(report) if report["activated"] else "The new model validates worse, so it was not activated."
    )


def operations(
    collection: CollectionOption,
    cancel: Annotated[str, typer.Option(metavar="ID", help="Stop this operation first.")] = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
) -> None:
    """List a collection's reindex and training runs, newest first."""
    with connect(server) as client:
        if cancel:
            client.cancel(Operation(collection=collection, id=cancel))
        found = client.stub.ListOperations(ListOperationsRequest(collection=collection)).operations
    if as_json:
        for operation in found:
            print_json(operation)
    else:
        show([(each.id, each.create_time.ToJsonString()[:19], each.task, _standing(each)) for each in found])


def _follow(server: str | None, start: Callable[[Client], Operation]) -> dict[str, Any]:
    with progress_bars() as progress, connect(server) as client:
        operation = start(client)
        try:
            return client.wait(operation, progress)
        except KeyboardInterrupt:
            client.cancel(operation)
            say("Stopped. The same command resumes the work.")
            raise


def _switch(report: dict[str, Any]) -> str:
    version = f"Version {report['version']} ({' + '.join(report['representations'])})"
    return (
        f"{version} is now active; `inkseek reindex --rollback` undoes this."
        if report["switched"]
        else f"{version} is up to date."
    )


def _standing(operation: Operation) -> str:
    if operation.state == Operation.STATE_RUNNING:
        return f"running: {operation.stage} {operation.done:,} of {operation.total:,}"
    state = Operation.State.Name(operation.state).removeprefix("STATE_").lower()
    return f"{state}: {operation.error.message}" if operation.error.message else state
