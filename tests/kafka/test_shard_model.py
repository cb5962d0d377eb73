"""Shards, deletes, edits and rewinds against one plain pass, on real engines without a broker."""

import json
import random
from contextlib import ExitStack

import pytest

from firstcopy.events.columnar import Records
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record
from firstcopy.events.parsed import Parsed
from firstcopy.kafka.shards import Router, shard_of_scope
from firstcopy.matching.engine import Engine
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings
from tests.kafka.stories import story

START = 1_600_000_000_000
ERA = 200  # records; no edit or delete reaches back into an earlier era, but copies do


def feed(generator, count):
    """Few ids, stories and tenants, so that edits, copies, deletes and reposts keep meeting."""
    records = []
    for offset in range(count):
        id = f"id-{offset // ERA}-{generator.randrange(12)}"
        tenant = f"tenant-{generator.randrange(6)}"
        event = story(generator.randrange(25), edit=generator.randrange(3), words=40)
        value = json.dumps(event | {"id": id, "tenant": tenant}).encode()
        headers = [("tenant", tenant.encode())]
        if generator.random() < 0.1:
            value, headers = None, generator.choice([headers, None])
        elif generator.random() < 0.02:
            value = b"junk"
        time = START + offset + generator.randrange(-500, 500)
        records.append(Record(value, "in:0", offset, id.encode(), headers, time))
    return records


class Shard:
    def __init__(self, directory, **settings):
        values = {"input": "in", "memory": "512MiB"} | settings
        settings = build_settings(ServiceSettings, values)
        self.engine = Engine(settings, directory)
        self._router, self._decoder = Router(settings), Decoder(settings)

    def read(self, records, size):
        """The verdict and original of each record that it publishes, by offset."""
        published = []
        for start in range(0, len(records), size):
            batch = records[start : start + size]
            ours = self._router.select(Parsed.without_fields(Records.of(batch)), self._decoder)
            events = self._router.with_foreign(self._decoder.events(ours))
            unread = {record.partition: record.offset for record in reversed(records[start:])}
            judgement = self.engine.judge(self.engine.sign(events), unread=unread)
            self.engine.store.apply(judgement.delta, b"")
            published += [
                (event.record.offset, verdict.reason, verdict.original and verdict.original.source)
                for event, verdict in zip(events, judgement.verdicts, strict=True)
                if not event.foreign
            ]
        return published


@pytest.fixture
def shards(tmp_path_factory):
    def make(count, **settings):
        made = [
            Shard(tmp_path_factory.mktemp("state"), shards=count, shard=shard, **settings)
            for shard in range(count)
        ]
        for shard in made:
            stack.enter_context(shard.engine)
        return made

    with ExitStack() as stack:
        yield make


@pytest.mark.parametrize("scope", ["tenant", "@header.tenant"])
@pytest.mark.parametrize("seed", range(3))
def test_shards_give_the_verdicts_of_one_pass(shards, scope, seed):
    generator = random.Random(seed)
    records = feed(generator, 800)
    [single] = shards(1, scope=scope)
    plain = single.read(records, len(records))

    spread = [shard.read(records, generator.randint(1, 99)) for shard in shards(3, scope=scope)]
    assert all(spread)
    assert sorted(verdict for published in spread for verdict in published) == plain
    assert {"new", "revision", "near", "exact", "tombstone", "error"} <= {v[1] for v in plain}


@pytest.mark.parametrize("parsed_for_the_merge", [False, True])
def test_only_the_scope_decides_the_shard_of_an_unreadable_record(parsed_for_the_merge):
    faults = [{}, {"at": "soon"}, {"padding": "x" * 2000}, {"body": {"text": "[" * 200}}]
    events = [{"tenant": f"tenant-{n}"} | fault for n in range(20) for fault in faults]
    records = Records.of([Record(json.dumps(e).encode(), "in:0", n) for n, e in enumerate(events)])
    reading = {"scope": "tenant", "time": "at", "text": "body.text.0", "max_event_size": 1000}
    for shard in range(3):
        values = reading | {"input": "in", "shards": 3, "shard": shard}
        settings = build_settings(ServiceSettings, values)
        decoder = Decoder(settings)
        parse = decoder.parse if parsed_for_the_merge else Parsed.without_fields
        ours = Router(settings).select(parse(records), decoder)

        assert ours.records.offsets == [
            n for n, event in enumerate(events) if shard_of_scope(event["tenant"], 3) == shard
        ]
        assert 4 * len(ours.faults) == 3 * len(ours.records)


def outcomes(published):
    """A kept event comes back as a `replay`. Of equally similar originals, a copy may name any."""
    return [
        (offset, original is not None, reason == "error") for offset, reason, original in published
    ]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_a_rewind_gives_the_first_outcomes_and_changes_no_later_one(shards, count, seed):
    """So long as what was kept before the point of the rewind has not been edited or deleted since.

    The index has forgotten such an event, so its copies and its next version are judged without it.
    """
    generator = random.Random(seed)
    records = feed(generator, 4 * ERA)
    [single] = shards(1, scope="tenant")
    plain = {verdict[0]: verdict for verdict in single.read(records, len(records))}

    for shard in shards(count, scope="tenant"):
        start = 0
        for end in [*sorted(generator.sample(range(len(records)), 4)), len(records)]:
            published = shard.read(records[start:end], generator.randint(1, 99))
            assert outcomes(published) == outcomes(plain[verdict[0]] for verdict in published)
            start = ERA * generator.randint(0, end // ERA)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("edit_in", ["in:0", "in:1"])
def test_a_rewind_does_not_make_a_duplicate_a_revision_of_its_later_edit(shards, edit_in, size):
    events = [story(1), story(1, edit=1), story(2) | {"id": "1.1"}]
    partitions = "in:0", "in:0", edit_in
    records = [
        Record(json.dumps(event).encode(), partition, offset, timestamp=START - offset)
        for offset, (event, partition) in enumerate(zip(events, partitions, strict=True))
    ]
    [shard] = shards(1)

    assert [reason for _, reason, _ in shard.read(records, size)] == ["new", "near", "new"]
    assert [reason for _, reason, _ in shard.read(records, size)] == ["replay", "near", "replay"]


def test_a_duplicate_stays_one_when_a_rewind_reads_it_before_its_original(shards):
    original = Record(json.dumps(story(1)).encode(), "in:1", 0, timestamp=START)
    copy = Record(json.dumps(story(1, edit=1)).encode(), "in:0", 0, timestamp=START - 1)
    [shard] = shards(1)

    assert [reason for _, reason, _ in shard.read([original, copy], 1)] == ["new", "near"]
    assert [reason for _, reason, _ in shard.read([copy, original], 1)] == ["near", "replay"]


def test_a_rewind_ends_in_the_state_of_one_pass(shards):
    values = [story(1), story(2) | {"id": "1.0"}, None, story(3)]
    values += [story(number) | {"id": f"later-{number}"} for number in (1, 2, 3)]
    records = [
        Record(value and json.dumps(value).encode(), "in:0", offset, b"3.0", timestamp=START)
        for offset, value in enumerate(values)
    ]
    [shard] = shards(1)
    shard.read(records[:4], 4)

    assert [reason for _, reason, _ in shard.read(records, 2)] == [
        "new", "replay", "tombstone", "replay", "new", "exact", "exact",
    ]  # fmt: skip
