"""`inkseek eval`."""

import json
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from inkseek.cli.session import JsonOption
from inkseek.cli.terminal import progress_bars, show
from inkseek.errors import FailedPrecondition
from inkseek.evaluation import BENCHMARKS


def evaluate(
    *,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BENCHMARK]...", help=", ".join(BENCHMARKS) + ".", show_default="photos"),
    ] = None,
    data: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="The folder of benchmark tables.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Measure inkseek and its baselines on the same data. docs/results.md describes the tables."""
    if unknown := set(names or ()) - set(BENCHMARKS):
        raise typer.BadParameter(
            f"there is no benchmark {unknown.pop()!r}; choose from {', '.join(BENCHMARKS)}"
        )
    for name in names or ["photos"]:
        module, function = BENCHMARKS[name].split(":")
        try:
            with progress_bars() as progress:
                tables = getattr(import_module(f"inkseek.evaluation.{module}"), function)(data, progress)
        except ModuleNotFoundError as error:
            raise FailedPrecondition(
                "EVAL_NOT_INSTALLED", f"benchmarks need {error.name}: run `make install`"
            ) from None
        for table in tables:
            if as_json:
                print(json.dumps({"benchmark": name, **asdict(table)}, default=float))
                continue
            columns = list(dict.fromkeys(column for row in table.rows.values() for column in row))
            rows = [
                (method, *(float(row[each]) if each in row else "" for each in columns))
                for method, row in table.rows.items()
            ]
            print(f"\n{table.title}")
            show([("", *columns), *rows], indent="  ")
