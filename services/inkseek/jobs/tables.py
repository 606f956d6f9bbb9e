"""A Parquet table as a source of images."""

import hashlib
import io
import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from inkseek.errors import InvalidArgument
from inkseek.jobs.sources import Record, Source, printable
from inkseek.preprocess.strokes import Strokes, rasterise

_BATCH_ROWS = 32
_EXACT_INTEGERS = 2**53


def open_table(path: Path) -> Source:
    """It needs an `image` or a `strokes` column. `id` and `label` are optional, and the rest is metadata."""
    try:
        table = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    except (OSError, pa.ArrowException):
        raise InvalidArgument(
            "UNREADABLE_TABLE", f"{printable(str(path))} is neither a folder nor a Parquet file"
        ) from None
    columns = table.schema_arrow.names
    if not {"image", "strokes"} & set(columns):
        raise InvalidArgument(
            "UNREADABLE_TABLE", f'the table has no "image" or "strokes" column, only {", ".join(columns)}'
        )
    return Source(printable(str(path)), table.metadata.num_rows, _records(table))


def _records(table: pq.ParquetFile) -> Iterator[Record]:
    rows = (row for batch in table.iter_batches(_BATCH_ROWS, use_threads=False) for row in batch.to_pylist())
    try:
        for number, row in enumerate(rows):
            id, label = row.pop("id", None), row.pop("label", None)
            drawn = "image" not in row
            content = row.pop("strokes" if drawn else "image")
            # Hugging Face datasets keep an image as {bytes, path}.
            content = content.get("bytes") if isinstance(content, dict) else content
            metadata = _plain(row)
            stamp = hashlib.sha256(content if isinstance(content, bytes) else repr(content).encode())
            stamp.update(json.dumps([_text(label), metadata], sort_keys=True).encode())
            read = partial(_drawing if drawn else _image, content)
            yield Record(_text(id) or str(number), stamp.hexdigest()[:32], read, _text(label), metadata)
    except (OSError, pa.ArrowException) as error:
        raise InvalidArgument("UNREADABLE_TABLE", f"the table is damaged: {error}") from None


def _text(value: Any) -> str:
    """pandas stores whole numbers as floats once one is missing."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return (
        ""
        if value is None
        else value.decode(errors="backslashreplace")
        if isinstance(value, bytes)
        else str(value)
    )


def _plain(value: Any) -> Any:
    """As JSON, with dates in ISO form, and without binary data."""
    if isinstance(value, dict):
        return {str(name): plain for name, inner in value.items() if (plain := _plain(inner)) is not None}
    if isinstance(value, list | tuple):
        return [plain for inner in value if (plain := _plain(inner)) is not None]
    if value is None or isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, str | float) or (isinstance(value, int) and abs(value) <= _EXACT_INTEGERS):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _image(content: Any) -> bytes:
    if not isinstance(content, bytes):
        raise InvalidArgument("UNREADABLE_IMAGE", "the row's image is missing, or is not a file's bytes")
    return content


def _drawing(content: Any) -> bytes:
    """A stroke is a list of [x, y] points, or, as in Quick, Draw!, [xs, ys] and perhaps times."""
    try:
        strokes = [
            np.array(each, float)
            for each in (json.loads(content) if isinstance(content, str | bytes) else content)
        ]
        as_points = all(stroke.shape[1] == 2 for stroke in strokes if stroke.size)
        ink = rasterise(Strokes([stroke if as_points else stroke[:2].T for stroke in strokes]))
    except (ValueError, TypeError, IndexError):
        raise InvalidArgument("INVALID_STROKES", "the row's strokes are not lists of points") from None
    buffer = io.BytesIO()
    Image.fromarray(255 - ink).save(buffer, "PNG")
    return buffer.getvalue()
