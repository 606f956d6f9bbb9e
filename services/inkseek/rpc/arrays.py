"""Arrays on the wire."""

import numpy as np

from inkseek.errors import InvalidArgument
from inkseek.internal.v1.array_pb2 import Array

_SPARSE_SHARE = 0.1
_MOST_ELEMENTS = 2**24


def pack(array: np.ndarray) -> Array:
    """A drawing is nearly all ground, so it travels as the few elements that differ from its corner."""
    flat, message = array.ravel(), Array(type=array.dtype.str, shape=array.shape)
    marked = flat != flat[:1]
    if np.count_nonzero(marked) < _SPARSE_SHARE * flat.size:
        positions = np.flatnonzero(marked)
        message.ground, message.positions = flat[:1].tobytes(), positions.astype("<u4").tobytes()
        flat = flat[positions]
    message.values = flat.tobytes()
    return message


def unpack(message: Array) -> np.ndarray:
    try:
        values, shape = np.frombuffer(message.values, message.type), tuple(message.shape)
        if not message.ground:
            return values.reshape(shape).copy()
        if np.prod(shape, dtype=float) > _MOST_ELEMENTS:
            raise ValueError(f"its shape {shape} is too large")
        array = np.full(shape, np.frombuffer(message.ground, message.type)[0])
        array.ravel()[np.frombuffer(message.positions, "<u4")] = values
        return array
    except (ValueError, TypeError, IndexError) as error:
        raise InvalidArgument("INVALID_ARRAY", f"cannot read an array: {error}") from None
