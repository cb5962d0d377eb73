"""However much text a batch's keys lead to, only some is in memory at once."""

import random
import tracemalloc

import pytest

from tests.matching.helpers import edited, event, feed, open_engine, reasons, story, tombstone
from tests.matching.test_model import crowded_stream

WORDS, DOCUMENTS = 10_000, 150
ROOM = 2**18
ON_DISK = 5 * WORDS * DOCUMENTS


def peak_of(engine, events):
    """Of Python's and numpy's bytes, with the reasons."""
    engine.judge(engine.sign(events))  # so that no kernel is loaded meanwhile
    batch = engine.sign(events)
    tracemalloc.start()
    try:
        verdicts = engine.judge(batch).verdicts
        return tracemalloc.get_traced_memory()[1], set(reasons(verdicts))
    finally:
        tracemalloc.stop()


def shuffled(seed, words):
    return " ".join(random.Random(seed).sample(words, len(words)))


@pytest.mark.parametrize("in_runs", [False, True])
def test_deletes_and_edits_of_large_documents(tmp_path, in_runs):
    words, ids = story(0, WORDS).split(), list(map(str, range(DOCUMENTS)))
    budget = {"read_bytes": ROOM, "recent_postings": 500 if in_runs else 10**5}
    with open_engine(tmp_path, budget=budget) as engine:
        feed(engine, [event(shuffled(id, words), id=id) for id in ids], 10)
        for events, reason in [
            (list(map(tombstone, ids)), "tombstone"),
            ([event(f"Withdrawn {id}", id=id) for id in ids], "revision"),
        ]:
            peak, found = peak_of(engine, events)
            assert found == {reason} and peak < ON_DISK / 2


def test_near_copies_with_many_large_candidates_each(tmp_path):
    texts = [story(family, WORDS) for family in range(DOCUMENTS // 10)]
    originals = [event(edited(text, n), released=True) for text in texts for n in range(10)]
    with open_engine(tmp_path, budget={"read_bytes": ROOM}) as engine:
        feed(engine, originals, 10)
        peak, found = peak_of(engine, [event(edited(text, -1)) for text in texts])
        assert found == {"near"} and peak < ON_DISK * 0.75


@pytest.mark.parametrize("room", [1, 30_000])
def test_reading_in_portions_changes_no_verdict(tmp_path, room):
    events, results = crowded_stream()[:1500], []
    for budget in ({}, {"read_bytes": room}):
        with open_engine(tmp_path / str(len(budget)), budget=budget) as engine:
            results.append((feed(engine, events, 300), engine.store.digest()))
    assert results[0] == results[1]
