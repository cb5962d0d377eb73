import tracemalloc
from contextlib import closing

import numpy as np
import pytest

from firstcopy.cleaning.sorter import Sorter
from firstcopy.kernels.strings import ByteStrings

COUNT = 40_000


def filled(ranks, room, size=1):
    sorter = Sorter(2, room)
    for numbers in np.array_split(np.arange(len(ranks)), 57):
        rows = ByteStrings.of([b"%d " % number * size for number in numbers.tolist()])
        sorter.add(np.column_stack([ranks[numbers], numbers]), rows)
    return closing(sorter)


@pytest.mark.parametrize("room", [1, 2**20, 2**30])
@pytest.mark.parametrize("distinct", [1, 7, 2**62])
def test_rows_come_back_in_order_of_key(room, distinct):
    ranks, taken = np.random.default_rng(0).integers(distinct, size=COUNT) - distinct // 2, []
    with filled(ranks, room) as sorter:
        while rows := sorter.take(1000, 4000):
            assert len(rows) <= 1000
            assert rows[:-1].total_size < 4000
            taken += map(int, rows)
    assert taken == np.argsort(ranks, kind="stable").tolist()


def test_it_holds_little_of_what_it_sorts():
    ranks, size = np.random.default_rng(0).integers(1000, size=COUNT), 0
    with filled(ranks[:100], 1) as sorter:  # so that no compiling is counted
        sorter.take(1)
    tracemalloc.start()
    try:
        with filled(ranks, 2**20, size=200) as sorter:
            while rows := sorter.take(500):
                size += rows.total_size
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size / 5
