"""A Filter message to the catalog's filter, or an error that says what is wrong with it."""

import math
from collections.abc import Iterator

from google.protobuf.struct_pb2 import Value

from inkseek import limits
from inkseek.catalog.filters import AllOf, AnyOf, Between, Filter, Has, Not, OneOf, Scalar, StartsWith
from inkseek.errors import InvalidArgument
from inkseek.v1 import resources_pb2 as pb


def read_filter(message: pb.Filter) -> Filter | None:
    """An empty message filters nothing."""
    if not message.ListFields():
        return None
    terms = list(_terms(message, limits.FILTER_DEPTH))
    if len(terms) > limits.FILTER_TERMS:
        raise _bad(f"it has {len(terms):,} terms; the limit is {limits.FILTER_TERMS}")
    if sum(len(term.one_of) for term in terms) > limits.FILTER_VALUES:
        raise _bad(f"it lists more than {limits.FILTER_VALUES:,} values")
    return _filter(message)


def _terms(message: pb.Filter, levels: int) -> Iterator[pb.Filter]:
    if not levels:
        raise _bad(f"it nests more than {limits.FILTER_DEPTH} levels deep")
    yield message
    for inner in (
        *message.all,
        *message.any,
        *([getattr(message, "not")] if message.HasField("not") else []),
    ):
        yield from _terms(inner, levels - 1)


def _filter(message: pb.Filter) -> Filter:
    match [field.name for field, _ in message.ListFields()]:
        case ["all"]:
            return AllOf(tuple(map(_filter, message.all)))
        case ["any"]:
            return AnyOf(tuple(map(_filter, message.any)))
        case ["not"]:
            return Not(_filter(getattr(message, "not")))
        case ["field", "equals"]:
            return OneOf(_field(message), (_scalar(message, message.equals),))
        case ["field", "one_of"]:
            return OneOf(_field(message), tuple(_scalar(message, value) for value in message.one_of))
        case ["field", "at_least"] | ["field", "at_most"] | ["field", "at_least", "at_most"]:
            return _between(message)
        case ["field", "prefix"]:
            return StartsWith(_field(message), _short(message.prefix))
        case ["field", "exists"]:
            return Has(_field(message)) if message.exists else Not(Has(_field(message)))
        case given:
            raise _bad(
                f"a term has {' and '.join(given) or 'nothing'}; it needs a field with one comparison "
                "(equals, one_of, at_least and at_most, prefix, exists), or one of all, any and not"
            )


def _between(message: pb.Filter) -> Between:
    low = _scalar(message, message.at_least) if message.HasField("at_least") else None
    high = _scalar(message, message.at_most) if message.HasField("at_most") else None
    ends = [_short(end) if isinstance(end, str) else end for end in (low, high) if end is not None]
    if {type(end) for end in ends} not in ({float}, {str}):
        raise _bad(f"the range on {message.field!r} must be of numbers or of text")
    return Between(_field(message), low, high)


def _field(message: pb.Filter) -> str:
    root, _, path = message.field.partition(".")
    if "\0" in path or not (message.field in ("id", "label") or (root == "metadata" and path)):
        raise _bad(f'there is no field {message.field[:100]!r}; use "id", "label" or "metadata.NAME"')
    return _short(message.field)


def _scalar(message: pb.Filter, value: Value) -> Scalar:
    kind = value.WhichOneof("kind")
    if kind == "string_value":
        return value.string_value
    if message.field in ("id", "label"):
        raise _bad(f"{message.field!r} is text, so it can be compared only with text")
    if kind == "bool_value":
        return value.bool_value
    if kind == "number_value" and math.isfinite(value.number_value):
        return value.number_value
    raise _bad(f"{message.field!r} can be compared only with text, a finite number or a boolean")


def _short(text: str) -> str:
    if len(text.encode()) > limits.NAME_BYTES:
        raise _bad(f"a field, prefix or range end is longer than {limits.NAME_BYTES:,} bytes")
    return text


def _bad(cause: str) -> InvalidArgument:
    return InvalidArgument("INVALID_FILTER", f"bad filter: {cause}")
