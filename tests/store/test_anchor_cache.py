"""The cache against its plain twin: a dictionary of lists."""

from collections import defaultdict

import numpy as np
import pytest

from firstcopy.store import anchor_cache, runs
from firstcopy.store.anchor_cache import ANCHOR_CAP, AnchorCache
from firstcopy.store.rows import rows_of
from tests.matching.helpers import event, feed, open_engine, story


@pytest.mark.parametrize("plain", [False, True], ids=["compiled", "bounds-checked"])
@pytest.mark.parametrize(
    ("start", "step", "window"),
    [(0, 50, 10**9), (0, 50, 300), (2**32 - 1000, 50, 10**9), (0, 2**28, 2**40)],
    ids=["plain", "expiry", "numbers-past-32-bits", "postings-far-apart"],
)
def test_a_cached_key_gives_its_newest_postings(monkeypatch, plain, start, step, window):
    if plain:
        monkeypatch.setattr(anchor_cache, "prefetch", lambda table, row: table[row])
        for name in ("_find", "_admit", "_add"):
            monkeypatch.setattr(anchor_cache, name, getattr(anchor_cache, name).py_func)
    rng, cache, twin, hits = np.random.default_rng(3), AnchorCache(4000), defaultdict(list), 0
    known = rng.integers(1, 2**64, 300, np.uint64)  # more than it has room for
    for end in range(start + step, start + 41 * step, step):
        keys, numbers = known[rng.zipf(1.2, (50, 1)) % len(known)], np.arange(end - 50, end)
        cache.add(rows_of(keys, numbers), end)
        for key, number in zip(keys[:, 0].tolist(), numbers.tolist(), strict=True):
            twin[key].insert(0, number)
        floor, asked = max(end - window, 0), rng.permutation(known)[:200]
        expected = [[n for n in twin[key][:ANCHOR_CAP] if n >= floor] for key in asked.tolist()]

        indexes, numbers, missed = cache.find(asked, floor, end)
        for index in set(range(len(asked))) - set(missed.tolist()):
            assert numbers[indexes == index].tolist() == expected[index]
            hits += 1
        postings = [(at, number) for at, index in enumerate(missed) for number in expected[index]]
        indexes, numbers = np.array(postings, np.int64).reshape(-1, 2).T.copy()
        cache.admit(asked[missed], indexes.astype(np.int32), numbers, end)
    assert hits > 50


def test_a_recurring_anchor_is_read_from_the_runs_once(tmp_path, monkeypatch):
    footer = story(100, 30)
    events = [event(f"{story(seed, 60)} {footer * (seed < 5)}") for seed in range(40)]
    with open_engine(tmp_path, budget={"recent_postings": 1}, stories="on") as engine:
        feed(engine, events, 10)
        engine.store.settle()
        keys = engine.sign([event(footer)]).anchors.keys
        reads, read = [], runs.read
        monkeypatch.setattr(runs, "read", lambda *given: reads.append(1) or read(*given))
        counts = np.bincount(engine.store.pending().find_anchors(keys)[0], minlength=len(keys))
        recurring, first_reads = keys[counts == 5], len(reads)
        _, numbers = engine.store.pending().find_anchors(recurring)
    assert len(reads) == first_reads > 0
    assert numbers.tolist() == [4, 3, 2, 1, 0] * len(recurring) != []
