"""Reading the public tables that models are fitted and measured on."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from inkseek.errors import NotFound

Row = dict[str, Any]


def read_rows(data: Path, name: str, **where: object) -> list[Row]:
    """The rows of `name`.parquet in the folder `data` whose columns equal `where`."""
    path = data / f"{name}.parquet"
    if not path.is_file():
        raise NotFound("DATASET_NOT_FOUND", f"{path} does not exist; docs/results.md describes the tables")
    filters = [(column, "==", value) for column, value in where.items()]
    return pq.read_table(path, filters=filters or None).to_pylist()
