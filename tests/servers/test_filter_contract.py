"""Filters in SQL against a plain reading of them in Python."""

from hypothesis import given, settings
from hypothesis import strategies as st

from inkseek.catalog.filters import AllOf, AnyOf, Between, Has, Not, OneOf, StartsWith
from inkseek.catalog.records import Write

TEXTS = [
    "",
    "a",
    "ab",
    "A",
    "1",
    "%",
    "_",
    "'; DROP TABLE items; --",
    '"\\',
    "\0",
    "甲骨",
    "长" * 400,
    "长" * 401,
]
NUMBERS = [-1e300, -2.5, -0.0, 0.0, 1.0, 1.5, 2.0**53]
VALUES = [*TEXTS, *NUMBERS, True, False]
METADATA = [{"x": value, "in": {"y": [value, VALUES[index - 3]]}} for index, value in enumerate(VALUES)] + [
    {}
]

fields = st.sampled_from(["metadata.x", "metadata.in.y", "metadata.absent", "metadata.\0'"])
short_texts, numbers = st.sampled_from(TEXTS[:-2]), st.sampled_from(NUMBERS)
filters = st.recursive(
    st.builds(OneOf, fields, st.lists(st.sampled_from(VALUES), min_size=1, max_size=3).map(tuple))
    | st.builds(Between, fields, numbers, st.none() | numbers)
    | st.builds(Between, fields, st.none() | short_texts, short_texts)
    | st.builds(StartsWith, fields, short_texts)
    | st.builds(Has, fields),
    lambda inner: (
        st.builds(Not, inner)
        | st.builds(AllOf, st.tuples(inner, inner))
        | st.builds(AnyOf, st.tuples(inner, inner))
    ),
    max_leaves=5,
)


def holds(where, metadata):
    match where:
        case Not(term):
            return not holds(term, metadata)
        case AllOf(terms) | AnyOf(terms):
            return (all if isinstance(where, AllOf) else any)(holds(term, metadata) for term in terms)
    values = (
        {"metadata.x": [metadata["x"]], "metadata.in.y": metadata["in"]["y"]}.get(where.field, [])
        if metadata
        else []
    )
    match where:
        case OneOf(_, wanted):
            return any(type(value) is type(one) and value == one for value in values for one in wanted)
        case Between(_, low, high):
            alike = [value for value in values if type(value) is type(high if low is None else low)]
            return any((low is None or low <= value) and (high is None or value <= high) for value in alike)
        case StartsWith(_, prefix):
            return any(isinstance(value, str) and value.startswith(prefix) for value in values)
    return bool(values)


def test_sql_agrees_with_python(catalog):
    collection = catalog.collections.create("c", "photos", [], {})
    writes = [Write(str(index), "", each, b"image", None, {}) for index, each in enumerate(METADATA)]
    catalog.items.put(collection, writes)

    @settings(max_examples=300)
    @given(filters)
    def agrees(where):
        found = {item.id for item in catalog.items.page(collection, where, "", 100)}
        assert found == {str(index) for index, each in enumerate(METADATA) if holds(where, each)}

    agrees()
