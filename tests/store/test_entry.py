"""The kernels that pack and unpack entries, against msgspec."""

import random

import numpy as np
import pytest
from msgspec import msgpack, structs

from firstcopy.events.columnar import Events
from firstcopy.matching.batch import sign
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding
from firstcopy.signing.operators import NOT_RECORDED
from firstcopy.signing.shingler import Shingler
from firstcopy.store import entry
from firstcopy.store.columns import Columns
from firstcopy.store.entry import StoryLink, amended, decode_entry
from tests.matching.helpers import event, story

EDGES = [way * 2**bits for bits in (0, 5, 7, 8, 15, 16, 31, 32, 62) for way in (1, -1)]
TIMES = [edge + step for edge in EDGES for step in (-1, 0, 1)]


def signed(shingle="word:3", stories=False):
    rng = random.Random(0)
    events = [
        event(
            f"{story(time, rng.choice([0, 3, 60, 14_000]))} a < b http://a.example/{time}",
            id=rng.choice([None, "é", "i" * 32, "i" * 256]),
            scope=rng.choice(["", "s" * 70_000]),
            time=time,
            title=story(0, rng.choice([0, 200])),
        )
        for time in TIMES
    ]
    shingler = Shingler(EngineSettings(shingle=shingle))
    return sign(
        Events.of(events),
        shingler,
        Banding(20, 5),
        table=False,
        stories=np.ones(len(events), bool) if stories else None,
    )


@pytest.mark.parametrize(("shingle", "stories"), [("word:3", False), ("char:5", True)])
def test_an_entry_is_packed_as_msgspec_would_and_unpacked_as_it_was(shingle, stories):
    batch = signed(shingle, stories)
    entries = list(map(decode_entry, batch.entries))
    assert [msgpack.encode(structs.astuple(one)[:15]) for one in entries] == batch.entries
    assert [(one.time, one.scope, one.id, one.source) for one in entries] == [
        (one.time, one.scope, one.id, one.record.source) for one in batch.events
    ]
    assert {one.story_link for one in entries} == {StoryLink() if stories else None}

    read = Columns.of(batch.entries, batch.shingled.scheme)
    assert read.times.tolist() == np.clip(TIMES, -(2**60), 2**60).tolist()
    assert read.contents.tolist() == [one.content for one in entries]
    assert read.digests.tolist() == batch.shingled.digests.tolist()
    for ours, theirs in zip(read.texts, batch.columns.texts, strict=True):
        assert ours.tolist() == theirs[: len(ours)].tolist()


def test_older_and_amended_and_forgotten_entries_are_read():
    batch = signed()
    whole = batch.entries[0]
    oldest = msgpack.encode(structs.astuple(decode_entry(whole))[:9])
    linked = amended(whole, story_link=StoryLink("the story", 2, 70_000), tagged=True)
    read = Columns.of([oldest, None, linked], batch.shingled.scheme)

    assert read.sources == [batch.events[0].record.source, None, batch.events[0].record.source]
    assert read.tagged.tolist() == [False, False, True]
    assert read.fields[2, [entry.STANDING, entry.ROOT]].tolist() == [2, 70_000]
    assert read.texts.operators[:1].tobytes() == NOT_RECORDED
    assert read.texts.operators[2:].tobytes() == decode_entry(whole).operators != b""


def test_an_entry_that_is_cut_short_is_not_read_past_its_end():
    whole = amended(signed().entries[0], scope="", tokens=bytes(50))
    read = Columns.of([whole[:size] for size in range(len(whole))], signed().shingled.scheme)
    assert set(np.diff(read.texts.token_bounds)) == {0, 10}
