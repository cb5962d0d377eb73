"""Random streams against a brute-force model, and against themselves in other batch sizes."""

import random

import pytest

from tests.matching.helpers import (
    DAY,
    START,
    edited,
    event,
    feed,
    follow,
    open_engine,
    story,
    tombstone,
)

WINDOW = 30 * DAY
SMALL = {"recent_postings": 3000}  # so that postings are sealed and merged all along


def stream(seed, length, step=DAY // 50):
    rng, events, texts = random.Random(seed), [], []
    for number in range(length):
        roll, time = rng.random(), START + number * step + rng.randrange(-DAY, DAY)
        known = f"e{rng.randrange(max(0, number - 300), number + 1)}"
        scope = rng.choice(["red", "red", "blue"])
        text = story(rng.random(), rng.randint(20, 60))
        if texts and rng.random() < 0.5:
            places = rng.sample(range(20), rng.randint(0, 3))
            text = edited(rng.choice(texts[-400:]), *places, mark=f"n{number}x")
        texts.append(text)
        if roll < 0.03:
            events.append(tombstone(known, scope=scope, time=time))
        elif roll < 0.06 and events:
            events.append(rng.choice(events[-50:]))
        elif roll < 0.09 and (earlier := rng.choice(events[-50:] or [event(text)])).text:
            events.append(event(earlier.text, id=earlier.id, scope=earlier.scope, time=time))
        else:
            id = known if roll < 0.2 else rng.choice([f"e{number}"] * 9 + [None])
            events.append(event("" if roll > 0.98 else text, id=id, scope=scope, time=time))
    return events


def shingles(text):
    words = text.split()
    return set(zip(words, words[1:], words[2:], strict=False))


def expected(new, kept, threshold):
    """The reason, and for a duplicate each acceptable (similarity, source), the best first."""
    if new.record.value is None:
        return "tombstone", []
    if not new.text:
        return "unchecked", []
    peers = [(old, theirs) for old, theirs in kept if old.scope == new.scope]
    if any(old.record == new.record for old, _ in peers):
        return "replay", []
    for old, _ in peers:
        if new.id is not None and old.id == new.id:
            resent = old.record.value == new.record.value
            return ("exact", [(1, old.record.source)]) if resent else ("revision", [])
    ours = shingles(new.text)
    scored = [
        (len(ours & theirs) / len(ours | theirs), old.record.source)
        for old, theirs in peers
        if abs(old.time - new.time) <= WINDOW and not ours.isdisjoint(theirs)
    ]
    matches = sorted((pair for pair in scored if pair[0] >= threshold), key=lambda pair: -pair[0])
    return ("new" if not matches else "exact" if matches[0][0] == 1 else "near"), matches


@pytest.mark.parametrize("threshold", [0.5, 0.7, 0.9])
def test_verdicts_are_those_of_comparing_every_pair(tmp_path, threshold):
    events = stream(threshold, 2500)
    # Typing errors pile up in copies of copies, until they count as other wording.
    settings = {"threshold": threshold, "preset": "news", "boilerplate": "off"}
    with open_engine(tmp_path, budget=SMALL, **settings) as engine:
        verdicts = feed(engine, events, 97)

    kept, duplicates, misses = [], 0, 0
    for new, verdict in zip(events, verdicts, strict=True):
        reason, matches = expected(new, kept, threshold)
        named = verdict.original and (verdict.original.similarity, verdict.original.source)
        duplicates += bool(matches)
        if (verdict.reason, named) != (reason, matches[0] if matches else None):
            # All that LSH may do is overlook an original that is close to the threshold.
            assert reason == "near" and matches[0][0] < threshold + 0.12
            assert verdict.reason == "new" or named in matches
            misses += 1
        if verdict.outcome == "clean" and verdict.reason != "replay":
            replaced = (new.id, new.scope) if new.id else None
            kept = [pair for pair in kept if (pair[0].id, pair[0].scope) != replaced]
            kept += [(new, shingles(new.text))] if new.text else []
    assert duplicates > 150
    assert misses <= duplicates / 100
    assert len({verdict.reason for verdict in verdicts}) == 7


def crowded_stream():
    """Long enough for entries to expire, with a template that makes both caps bite."""
    rng, template = random.Random(1), story("template", 100)
    events = stream(2, 4000, step=DAY // 40)
    for number in range(0, len(events), 2):
        text = edited(template, *rng.sample(range(100), rng.randint(2, 6)), mark=f"t{number}x")
        id = f"t{rng.randrange(number // 2 + 1)}"
        events[number] = event(text, id=id, scope="red", time=events[number].time)
    return events


def test_batch_size_memory_restarts_and_replicas_never_change_a_verdict(tmp_path):
    events = crowded_stream()
    with open_engine(tmp_path / "whole") as engine:
        judgement = engine.judge(engine.sign(events))
        engine.store.apply(judgement.delta)
        state = engine.store.digest(), engine.store.originals
    assert judgement.capped_buckets > 0 and judgement.capped_comparisons > 0
    assert judgement.delta.clock.floor > len(events) / 3

    for size, budget in [(1, SMALL), (13, {}), (500, SMALL | {"filter_bytes": 0})]:
        with open_engine(tmp_path / str(size), budget=budget) as engine:
            assert feed(engine, events, size) == judgement.verdicts
            assert (engine.store.digest(), engine.store.originals) == state

    verdicts, changelog, applied = [], [], {"left": 0, "right": 0}
    for turn, start in enumerate(range(0, len(events), 333)):
        replica = ["left", "right"][turn % 2]
        with open_engine(tmp_path / replica, budget=SMALL if turn % 3 else {}) as engine:
            follow(engine, changelog, applied[replica])
            verdicts += feed(engine, events[start : start + 333], 50, changelog=changelog)
            applied[replica] = len(changelog)
            last_state = engine.store.digest(), engine.store.originals
    assert verdicts == judgement.verdicts
    assert last_state == state
