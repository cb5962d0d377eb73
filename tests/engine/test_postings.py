"""Postings against their plain twin: a dictionary of lists."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from rocksdict import WriteBatch

from firstcopy.index import bloom
from firstcopy.index.database import Database
from firstcopy.index.postings import Postings
from firstcopy.index.rows import BUCKET_CAP, halves, rows_of
from firstcopy.index.sizing import Budget


def random_keys(rng, shape):
    return rng.integers(1, 2**64, shape, np.uint64)


@pytest.mark.parametrize(
    ("start", "filter_bytes", "window"),
    [(0, 2**30, 10**9), (2**32 - 20_000, 2**30, 25_000), (2**40, 100_000, 10**9)],
    ids=["plain", "numbers-past-32-bits-and-expiry", "filters-folded"],
)
def test_a_key_gives_its_newest_postings(tmp_path, start, filter_bytes, window):
    rng = np.random.default_rng(7)
    budget = replace(Budget.of(2**29), recent_postings=40_000, filter_bytes=filter_bytes)
    hot, warm = random_keys(rng, 3), random_keys(rng, 5000)
    twin, asked = defaultdict(list), [*hot, *warm[:50], *random_keys(rng, 50)]
    database = Database(tmp_path, budget)
    postings = Postings(database, budget)
    postings.clear(start)

    for turn, end in enumerate(range(start + 1000, start + 80_000, 1000)):
        numbers, floor = np.arange(end - 1000, end), max(start, end - window)
        keys = random_keys(rng, (1000, 10))
        keys[:, 0], keys[:, 1] = rng.choice(hot, 1000), rng.choice(warm, 1000)
        for number, row in zip(numbers.tolist(), keys[:, :3].tolist(), strict=True):
            for key in row:
                twin[key].append(number)
        asked += list(keys[:3, 2])

        rows, batch = rows_of(keys, numbers), WriteBatch(raw_mode=True)
        postings.log(batch, rows, end)
        database.write(batch)
        postings.add(rows, end)
        postings.maintain(len(rows), floor)
        if turn % 25 == 24:
            database.close()
            database = Database(tmp_path, budget)
            postings = Postings(database, budget)

        places, found = postings.find(np.array(asked, np.uint64), floor)
        for place, key in enumerate(asked):
            live = [number for number in twin[int(key)][-BUCKET_CAP:] if number >= floor]
            assert found[places == place].tolist() == live[::-1]

    assert 3 < len(database.families) < 12  # some twenty runs were written
    assert sum(blocks.nbytes for blocks in postings._filters.values()) <= filter_bytes
    database.close()


def test_a_filter_admits_all_its_keys_and_few_others_and_folds_safely():
    rng = np.random.default_rng(3)
    held, others = halves(random_keys(rng, 32_768)), halves(random_keys(rng, 100_000))
    blocks = bloom.section_filter(held, 0, 1, 1536)
    assert bloom.may_hold(blocks, others).mean() < 0.008
    for folds in range(10):
        assert bloom.may_hold(bloom.folded(blocks, folds), held).all()
