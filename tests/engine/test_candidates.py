import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inkseek.arrays import best_first
from inkseek.catalog.records import Changes, Rows
from inkseek.engine.candidates import Table

batches = st.lists(
    st.dictionaries(st.integers(1, 12), st.none() | st.sampled_from(["", "a", "b"]), min_size=1)
)


def contents(candidates):
    names = [*candidates.label_names, ""]
    rows = np.flatnonzero(candidates.eligible)
    return sorted(
        (candidates.keys[row], names[candidates.labels[row]], candidates.vectors[0][row, 0]) for row in rows
    )


@given(batches)
def test_a_table_follows_changes_and_never_alters_what_it_handed_out(changes):
    table, truth, history = Table(), {}, []
    for batch in changes:
        kept = {key: label for key, label in batch.items() if label is not None}
        keys = np.array([*kept], np.int64)
        vectors = np.repeat(keys[:, None], 3, axis=1).astype(np.float16)
        table.apply(Changes(np.array([*batch]), Rows(keys, [*kept.values()], [vectors])))
        truth = {key: label for key, label in (truth | batch).items() if label is not None}
        history.append((table.candidates, sorted((key, label, key) for key, label in truth.items())))
    assert all(contents(candidates) == expected for candidates, expected in history)


@given(st.lists(st.integers(0, 3)), st.integers(1, 20))
def test_best_first_is_a_stable_sort(scores, count):
    expected = sorted(range(len(scores)), key=lambda index: -scores[index])[:count]
    assert best_first(np.array(scores, np.float32), count).tolist() == expected
