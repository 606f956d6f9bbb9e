from concurrent.futures import ThreadPoolExecutor
from itertools import count
from queue import Queue

import pytest

from inkseek.engine.pipeline import in_batches


@pytest.fixture
def pool():
    with ThreadPoolExecutor(3) as opened:
        yield opened


def test_results_keep_their_order(pool):
    assert [each for batch in in_batches(str, range(500), pool, 4) for each in batch] == [
        *map(str, range(500))
    ]


def test_a_sender_that_waits_for_each_answer_gets_it(pool):
    tasks = Queue()
    batches = in_batches(str, iter(tasks.get, None), pool, 4)
    for number in range(3):
        tasks.put(number)
        assert next(batches) == [str(number)]
    tasks.put(None)


def test_what_finished_before_a_failure_is_delivered(pool):
    delivered = []
    with pytest.raises(ZeroDivisionError):
        for batch in in_batches(lambda n: 6 // n, [3, 2, 0, 1], pool, 4):
            delivered += batch
    assert delivered == [2, 3]


def test_an_endless_source_is_read_only_a_little_ahead(pool):
    source = count()
    batches = in_batches(str, source, pool, 4)
    next(batches)
    batches.close()
    assert next(source) < 100
