import random

import pytest

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.decision import to_block
from firstcopy.actions.identity import Identity
from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import Block, Lift, decode_values, encode_action
from firstcopy.events.model import Event, Record
from firstcopy.matching.engine import Engine
from firstcopy.settings.engine import EngineSettings
from tests.lineage.helpers import copy, story

DAY = 86_400_000


def event(fields, offset=0, time=DAY, scope=""):
    record = Record(repr(fields).encode(), "news:0", offset)
    return Event(record, time, fields["id"], scope, text=fields["text"])


def judged(engine, events):
    judgement = engine.judge(engine.sign(events))
    engine.store.apply(judgement.delta)
    return list(judgement.verdicts)


def takedown_of(engine, event):
    request = Block(id="request", **Identity.of(event.record)._asdict())
    return to_block(request, event, ActionLog(), engine).takedown


@pytest.fixture
def engine(tmp_path):
    with BlockingEngine(EngineSettings(window="1h"), tmp_path / "state") as engine:
        yield engine


def test_what_a_block_stops(engine):
    taken = event(story(1))
    judged(engine, [taken])
    engine.hold([takedown_of(engine, taken)])
    cases = [
        (taken, "blocked", 1),  # as after a rewind
        (event(story(1), 1), "blocked", 1),
        (event(copy(1), 2, time=400 * DAY), "blocked", 75 / 81),
        (event(story(2, "story-1"), 3), "blocked", 0),
        (event(copy(1), 4, scope="elsewhere"), "new", None),
        (event(story(2), 5), "blocked", 0),  # the blocked edit's text
        (event({"id": "story-1", "text": ""}, 6), "unchecked", None),
        (Event(Record(None, "news:0", 7), DAY, "story-1"), "tombstone", None),
        (event(copy(1), 8), "blocked", 75 / 81),
    ]
    verdicts = judged(engine, [each for each, *_ in cases])
    found = [(v.reason, v.original and v.original.similarity) for v in verdicts]
    assert found == [(reason, similarity) for _, reason, similarity in cases]
    assert {v.original.source for v in verdicts if v.original} == {"news:0:0"}

    verdict, originals = engine.preview(event(copy(1), 9), 3)
    assert (verdict.reason, [one.id for one in originals]) == ("blocked", ["story-1"])
    engine.hold([])
    assert judged(engine, [event(copy(1), 9)])[0].reason == "new"


def test_a_block_outlives_a_change_of_shingles_and_a_crowd_of_lifted_ones(engine, tmp_path):
    with BlockingEngine(EngineSettings(shingle="char:5"), tmp_path / "earlier") as earlier:
        old = takedown_of(earlier, event(story(1)))
    crowd = [takedown_of(engine, event(story(2, f"s{n}"), n)) for n in range(1, 50)]
    engine.hold([old, *crowd])
    engine.hold([old, crowd[0]])
    verdicts = judged(engine, [event(copy(1), 60), event(copy(2), 61)])
    assert [(v.reason, v.original.id) for v in verdicts] == [
        ("blocked", "story-1"),
        ("blocked", "s1"),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_rest_is_judged_as_if_the_blocked_had_never_come(engine, tmp_path, seed):
    chance = random.Random(seed)
    picks = [(chance.randrange(30), f"id-{chance.randrange(200)}") for _ in range(300)]
    events = [
        event(chance.choice([story, copy])(number, id), offset)
        for offset, (number, id) in enumerate(picks)
    ]
    engine.hold([takedown_of(engine, event(story(n, f"id-{n}"), 1000 + n)) for n in range(5)])
    verdicts, start = [], 0
    while start < len(events):
        end = start + chance.choice([1, 7, 150])
        verdicts, start = verdicts + judged(engine, events[start:end]), end

    stopped, texts = [], set(range(5))
    for number, id in picks:
        texts |= {number} if int(id[3:]) < 5 else set()
        stopped.append(number in texts)
    assert [verdict.reason == "blocked" for verdict in verdicts] == stopped
    with Engine(engine.settings, tmp_path / "plain") as plain:
        others = judged(plain, [e for e, stop in zip(events, stopped, strict=True) if not stop])
    assert [verdict for verdict in verdicts if verdict.reason != "blocked"] == others


def test_notes_that_come_twice_or_are_broken_change_nothing(engine):
    takedown = takedown_of(engine, event(story(1)))
    first, lift, second = (
        kind(id=str(number), source=takedown.source)
        for number, kind in enumerate([Block, Lift, Block])
    )
    granted = [first.answer("blocked", takedown=takedown), lift.answer("lifted")]
    again = encode_action(second.answer("blocked", takedown=takedown))
    broken = [again.replace(b'"entry":"', b'"entry":"AAAA'), again.replace(b"word:3", b"line")]
    assert list(decode_values(broken)) == []

    actions = ActionLog([first, lift, second, *granted, *decode_values([again])])
    for note in (lift, granted[1]):
        actions.add(note)
    assert (actions.standing, actions.pending, len(actions.decisions)) == ((takedown,), {}, 3)
