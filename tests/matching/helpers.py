"""Made-up stories, and an engine that is fed events directly."""

import random
from dataclasses import replace
from itertools import count

from firstcopy.events.model import Event, Record
from firstcopy.matching.engine import Engine
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.delta import Delta
from firstcopy.store.sizing import Budget
from tests.support.words import mistyped, word

DAY = 86_400_000
START = 1_600_000_000_000
_offsets = count()


def story(seed, words=60):
    rng = random.Random(seed)
    return " ".join(word(rng.randrange(10**6)) for _ in range(words))


def edited(text, *places, mark="changed"):
    """With a typing error in each of these words, which depends on the mark."""
    words = text.split()
    for place in places:
        words[place] = mistyped(words[place], mark)
    return " ".join(words)


def event(text, *, id=None, scope="", time=START, partition="in:0", offset=None, extra="", **more):
    value = f"{id}|{text}|{extra}".encode(errors="replace")
    record = Record(value, partition, next(_offsets) if offset is None else offset)
    return Event(record, time, id, scope, text=text, **more)


def tombstone(id, *, scope="", time=START):
    return Event(Record(None, "in:0", next(_offsets), id.encode()), time, id, scope)


def open_engine(directory, *, table=False, budget=None, **settings):
    budget = replace(Budget.of(2**29), **(budget or {}))
    return Engine(EngineSettings(**settings), directory, table=table, budget=budget)


def feed(engine, events, size=4096, behind=(), changelog=None):
    verdicts = []
    for start in range(0, len(events), size):
        judgement = engine.judge(engine.sign(events[start : start + size]), behind)
        position = b""
        if changelog is not None:
            position = str(len(changelog)).encode()
            changelog.append(judgement.delta.encode())
        engine.store.apply(judgement.delta, position)
        verdicts += judgement.verdicts
    return verdicts


def follow(engine, changelog, start=0):
    for offset in range(start, len(changelog)):
        engine.store.apply(Delta.decode(changelog[offset]), str(offset).encode())


def reasons(verdicts):
    return [verdict.reason for verdict in verdicts]
