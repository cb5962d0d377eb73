"""Random streams of retellings, against what must hold and against themselves in other batches."""

import random

import pytest

from firstcopy.matching.stories import candidates
from firstcopy.store import pending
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
from tests.matching.stories.texts import reworded

SMALL = {"recent_postings": 8000, "read_bytes": 4000}


def retellings(length=1200):
    """Long enough for entries to expire. A few are far ahead in time, and so are swept."""
    rng, events = random.Random(1), [event(story(0))]
    for number in range(length):
        time = (
            START + number * DAY // 12 + rng.randrange(-DAY, DAY) + (rng.random() < 0.01) * 90 * DAY
        )
        earlier, roll = rng.choice(events[-rng.choice([5, 500]) :]), rng.random()
        words, id = earlier.text.split(), f"e{number}"
        if len(words) < 25 or roll < 0.25:
            text = story(rng.random(), rng.randint(30, 90))
        elif roll < 0.4:
            text = " ".join(words[rng.randrange(len(words) // 2) :][: len(words) // 2])
        elif roll < 0.5:
            text = f"{earlier.text} {story(rng.random(), len(words))}"[:3000]
        elif roll < 0.75:
            text = reworded(earlier.text, range(number % 5, len(words), 5), number)
        else:
            text = edited(earlier.text, *rng.sample(range(20), rng.randint(0, 1)))
        scope, roll = rng.choice([earlier.scope] * 9 + ["blue"]), rng.random()
        if roll < 0.03 and earlier.id:
            events.append(tombstone(earlier.id, scope=earlier.scope, time=time))
        elif roll < 0.06:
            events.append(earlier)
        else:
            id = earlier.id if roll < 0.15 else None if roll > 0.9 else id
            events.append(event(text, id=id, scope=scope, time=time))
    return events


@pytest.mark.parametrize("set_aside", ["", "excerpts,rewrites"])
def test_batch_size_memory_restarts_and_replicas_never_change_a_story(tmp_path, set_aside):
    events, settings = retellings(), {"stories": "on", "set_aside": set_aside}
    with open_engine(tmp_path / "whole", **settings) as engine:
        expected, state = feed(engine, events), engine.store.digest()
        assert engine.store.summary.clock.floor > len(events) / 4
    assert_sound(events, expected)
    assert {one.relation for one in expected} == {None, "excerpt", "extension", "rewrite"}
    assert ({"excerpt", "rewrite"} <= {one.reason for one in expected}) == bool(set_aside)

    for size, budget in [(3, {}), (61, SMALL | {"filter_bytes": 0})]:
        with open_engine(tmp_path / str(size), budget=budget, **settings) as engine:
            assert feed(engine, events, size) == expected
            assert engine.store.digest() == state

    verdicts, changelog, applied = [], [], {"left": 0, "right": 0}
    for turn, start in enumerate(range(0, len(events), 250)):
        replica = ["left", "right"][turn % 2]
        with open_engine(tmp_path / replica, budget=SMALL, **settings) as engine:
            follow(engine, changelog, applied[replica])
            verdicts += feed(engine, events[start : start + 250], 50, changelog=changelog)
            applied[replica] = len(changelog)
    assert verdicts == expected


def assert_sound(events, verdicts):
    """Every original is a kept event that still stands, of the same story, scope and window."""
    kept = {}
    for new, verdict in zip(events, verdicts, strict=True):
        assert (verdict.story is None) == (not new.text)
        if verdict.original:
            old, its_story = kept[verdict.original.source]
            assert old.scope == new.scope
            assert its_story == verdict.story or verdict.reason in ("boilerplate", "differs")
            assert abs(old.time - new.time) <= 30 * DAY
        elif new.text and verdict.reason != "replay":
            assert verdict.story == (new.id or new.record.source)
        if verdict.outcome == "clean" and verdict.reason != "replay":
            if new.id:
                name = new.id, new.scope
                kept = {key: one for key, one in kept.items() if (one[0].id, one[0].scope) != name}
            kept[new.record.source] = new, verdict.story


def test_a_second_thread_changes_no_story(tmp_path, monkeypatch):
    events, verdicts = retellings(), []
    for least in (10**9, 1):
        monkeypatch.setattr(pending, "WORTH_A_THREAD", least)
        monkeypatch.setattr(candidates, "WORTH_A_THREAD", least)
        with open_engine(tmp_path / str(least), budget=SMALL, stories="on") as engine:
            verdicts.append(feed(engine, events, 100))
    assert verdicts[0] == verdicts[1]


def test_stories_change_no_verdict_of_the_judge(tmp_path):
    events, outcomes = retellings(), []
    for switch in ("off", "on"):
        with open_engine(tmp_path / switch, stories=switch) as engine:
            outcomes.append([(one.outcome, one.reason) for one in feed(engine, events, 300)])
    assert outcomes[0] == outcomes[1]
