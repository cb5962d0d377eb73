"""Postings against their plain twin: a dictionary of lists."""

import threading
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from rocksdict import WriteBatch

from firstcopy.store import bloom, runs
from firstcopy.store.database import Database
from firstcopy.store.lookup import Lookup
from firstcopy.store.postings import Postings
from firstcopy.store.rows import BUCKET_CAP, halves, rows_of
from firstcopy.store.sizing import RECENT_POSTING_BYTES, Budget
from tests.matching.helpers import event, feed, open_engine, reasons, story


def random_keys(rng, shape):
    return rng.integers(1, 2**64, shape, np.uint64)


@pytest.mark.parametrize(
    ("start", "filter_bytes", "window"),
    [(0, 2**30, 10**9), (2**32 - 20_000, 2**30, 25_000), (2**40, 100_000, 10**9), (0, 2**30, 1200)],
    ids=["plain", "numbers-past-32-bits-and-expiry", "filters-folded", "window-within-memory"],
)
def test_a_key_gives_its_newest_postings(tmp_path, start, filter_bytes, window):
    rng = np.random.default_rng(7)
    recent = 40_000 if filter_bytes == 2**30 else 90_000  # full filters leave as many
    budget = replace(Budget.of(2**29), recent_postings=recent, filter_bytes=filter_bytes)
    hot, warm = random_keys(rng, 3), random_keys(rng, 50_000)
    twin, entries = defaultdict(list), {}
    asked = dict.fromkeys([*hot.tolist(), *random_keys(rng, 50).tolist()], 0)  # by which event

    def keys_of(numbers):
        return np.array([entries[number] for number in numbers], np.uint64)

    database = Database(tmp_path, budget, "logged")
    postings = Postings(database, budget, keys_of)
    postings.clear(start)

    for turn, end in enumerate(range(start + 1000, start + 80_000, 1000)):
        numbers, floor = np.arange(end - 1000, end), max(start, end - window)
        keys = random_keys(rng, (1000, 10))
        keys[:, 0], keys[:, 1] = rng.choice(hot, 1000), rng.choice(warm, 1000)
        for number, row in zip(numbers.tolist(), keys.tolist(), strict=True):
            entries[number] = row if number % 7 else [0] * len(row)  # as if forgotten
            for key in row:
                twin[key].append(number)
        for row in keys[:3].tolist():  # as a copy would: most keys of one entry, and a stranger
            asked |= dict.fromkeys([*row[1:7], int(keys[-1, 9])], len(asked))

        rows, batch = rows_of(keys, numbers), WriteBatch(raw_mode=True)
        postings.log(batch, rows, end)
        database.write(batch)
        postings.add(rows, end)
        postings.maintain(len(rows), floor)
        if turn % 25 == 24:
            postings.close()
            database.close()
            database = Database(tmp_path, budget, "logged")
            postings = Postings(database, budget, keys_of)

        wanted, askers = np.array(list(asked), np.uint64), np.array(sorted(asked.values()), "i4")
        lookup = Lookup(database, wanted, askers, floor, keys_of, BUCKET_CAP)
        postings.find(lookup)
        places, found = lookup.found.postings()
        for place, key in enumerate(asked):
            live = [number for number in twin[key][-BUCKET_CAP:] if number >= floor]
            assert found[places == place].tolist() == live[::-1]

    # Some twenty runs were written and merged, unless the window never outgrew memory.
    assert len(database.families) - 2 in (range(2, 10) if window > 2000 else [0])
    assert sum(blocks.nbytes for blocks in postings._filters.values()) <= filter_bytes
    postings.close()
    database.close()


@pytest.mark.parametrize("gibibytes", [0.5, 1, 8])
def test_the_table_and_the_filters_never_outgrow_their_shares(gibibytes):
    budget = Budget.of(int(gibibytes * 2**30))
    filled = np.linspace(0, budget.filter_bytes, 9)
    tables = np.array([budget.recent_capacity(size) for size in filled]) * RECENT_POSTING_BYTES
    assert (tables + filled).max() == tables[-1] + filled[-1] <= 1.401 * budget.filter_bytes
    assert tables[0] > 2 * tables[-1] or gibibytes == 8  # where its size is capped


@pytest.mark.parametrize("finished", [True, False])
def test_events_are_judged_while_a_run_is_written(tmp_path, monkeypatch, finished):
    free, write = threading.Event(), runs.write

    def held_up(*arguments):
        assert free.wait(20)
        yield from write(*arguments)

    monkeypatch.setattr(runs, "write", held_up)
    texts, budget = [story(number) for number in range(400)], {"recent_postings": 5000}
    with open_engine(tmp_path, budget=budget) as engine:
        for count, text in enumerate(texts, 1):  # noqa: B007
            feed(engine, [event(text)])
            if engine.store._postings._seal:
                break
        feed(engine, [event(texts[count])])
        texts = texts[: count + 1]
        assert set(reasons(feed(engine, list(map(event, texts)), 50))) == {"exact"}
        free.set()
        if finished:
            engine.store.settle()
    with open_engine(tmp_path, budget=budget) as engine:
        assert len(engine.store._postings._manifest.runs) == finished
        assert set(reasons(feed(engine, list(map(event, texts))))) == {"exact"}


def test_a_filter_never_counts_too_low_seldom_too_high_and_folds_safely():
    rng = np.random.default_rng(3)
    held, others = halves(random_keys(rng, 32_768)), halves(random_keys(rng, 100_000))
    blocks = bloom.section_filter(np.concatenate([held, held[:300]]), 0, 1, 1536)
    assert np.mean(bloom.occurrences(blocks, others) != bloom.ABSENT) < 0.008
    assert np.mean(bloom.occurrences(blocks, held) == bloom.ONCE) > 0.97
    for folds in range(10):
        answers = bloom.occurrences(bloom.folded(blocks, folds), held)
        assert answers.all() and (answers[:300] == bloom.OFTEN).all()
