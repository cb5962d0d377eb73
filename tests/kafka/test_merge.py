"""The merge by time, fed as a client would feed it, without a broker."""

import json
import random
import tracemalloc

import pytest

from firstcopy.events.columnar import Records
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record
from firstcopy.events.parsed import Parsed
from firstcopy.kafka.merge import RECORD_OVERHEAD, PartitionMerge
from firstcopy.settings.engine import EngineSettings

NOW = 1_800_000_000_000
LONG_AGO = 1_500_000_000_000
IN_2100 = 4_102_444_800_000


def chunk(records):
    return Parsed.without_fields(Records.of(records))


def backlog(generator, partitions, count, size=100):
    """Rates differ widely. Offsets have gaps, as transactions and compaction leave them."""
    names = [f"topic:{number}" for number in range(partitions)]
    weights = [generator.random() ** 3 for _ in names]
    logs = {name: [] for name in names}
    for place, name in enumerate(generator.choices(names, weights, k=count)):
        logs[name].append(Record(bytes(size), name, place, timestamp=LONG_AGO + place))
    return logs


def drain(generator, logs, room, fetch=200):
    merge, places = PartitionMerge(logs, room), dict.fromkeys(logs, 0)
    paused, taken, held = set(), [], 0
    while len(taken) < sum(map(len, logs.values())):
        unread = [name for name in logs if places[name] < len(logs[name])]
        for name, offset in merge.make_room().items():
            place = [record.offset for record in logs[name]].index(offset)
            held -= places[name] - place
            places[name] = place
            paused.add(name)
        size = len(next(filter(None, logs.values()))[0].value) + RECORD_OVERHEAD
        assert held * size <= max(room, size)
        paused -= set(merge.resume(unread))
        batch = merge.take(merge.fitting(merge.due(unread), 20_000)).records
        taken += batch
        held -= len(batch)
        if not batch:
            readable = [n for n in logs if places[n] < len(logs[n]) and n not in paused]
            name = generator.choice(readable)
            records = logs[name][places[name] : places[name] + fetch]
            merge.add(chunk(records), NOW)
            places[name] += len(records)
            held += len(records)
    for name, log in logs.items():
        assert [record for record in taken if record.partition == name] == log
    return taken


@pytest.mark.parametrize(
    ("partitions", "size", "room"),
    [(6, 100, 10**7), (6, 100, 50_000), (200, 100, 200_000), (20, 50_000, 60_000)],
    ids=["roomy", "cramped", "many partitions", "large records"],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_backlog_comes_out_in_order_of_time(partitions, size, room, seed):
    generator = random.Random(seed)
    count = 3000 if size == 100 else 200
    taken = drain(generator, backlog(generator, partitions, count, size), room)

    assert [record.offset for record in taken] == list(range(count))


@pytest.mark.parametrize(
    ("time", "in_a_row"),
    [(IN_2100, 200), (0, 200), (2**63 - 1, 1), (NOW, 1), (NOW, 20), (LONG_AGO // 2, 3)],
    ids=["2100", "1970", "the largest", "a live one", "live ones", "late ones"],
)
def test_wild_times_leave_the_other_records_in_order(time, in_a_row):
    generator = random.Random(1)
    logs = {name: [] for name in ("topic:0", "topic:1", "topic:2")}
    for place in range(9000):
        name = generator.choice(list(logs))
        wild = 400 <= len(logs[name]) % 1000 < 400 + in_a_row
        logs[name].append(Record(b"x", name, place, timestamp=time if wild else LONG_AGO + place))
    taken = drain(generator, logs, room=10**7, fetch=170)

    usual = [record.offset for record in taken if record.timestamp != time]
    assert usual == sorted(usual)


@pytest.mark.parametrize("seed", range(5))
def test_random_times_lose_nothing_and_keep_each_partitions_order(seed):
    generator = random.Random(seed)
    logs = backlog(generator, 8, 2000)
    for log in logs.values():
        for record in log:
            record.timestamp = generator.choice([0, IN_2100, generator.randrange(NOW)])

    drain(generator, logs, room=30_000)


def test_a_partition_without_a_clock_does_not_starve_the_others():
    merge = PartitionMerge(["clockless:0", "usual:0"], room=10**7)
    merge.add(chunk([Record(b"x", "usual:0", 0, timestamp=LONG_AGO)]), NOW)
    merge.add(chunk([Record(b"x", "clockless:0", offset) for offset in range(2000)]), NOW)

    assert len(merge.due(unread=["clockless:0"])) == 2001


@pytest.mark.parametrize("seed", range(3))
def test_parsed_fields_and_faults_stay_with_their_records(seed):
    generator, decoder = random.Random(seed), Decoder(EngineSettings(time="at", scope="tenant"))
    logs = backlog(generator, 4, 1500)
    for record in (record for log in logs.values() for record in log):
        event = {"id": f"é{record.offset}", "at": record.timestamp, "text": "x" * record.offset}
        odd = [{"tenant": ""}, {"tenant": "a"}, {"at": "soon"}, {"text": ["in", "parts"]}]
        values = [json.dumps(event | change).encode() for change in odd]
        [record.value] = generator.choices([*values, None, b"junk"], [200, 200, 9, 1, 9, 9])
    merge, events = PartitionMerge(logs, room=50_000), []
    while any(logs.values()) or len(merge.due([])):
        for log in filter(None, logs.values()):
            merge.add(decoder.parse(Records.of(log[:70])), NOW)
            del log[:70]
        events += decoder.events(merge.take(merge.due([])[:90]))

    assert len(events) == 1500
    assert events == list(decoder.decode([event.record for event in events]))


def test_a_few_records_that_wait_do_not_keep_those_that_came_with_them_in_memory():
    merge = PartitionMerge(["early:0", "late:0"], room=10**6)
    tracemalloc.start()
    for step in range(100):
        early = [
            Record(bytes(5000), "early:0", 50 * step + n, timestamp=LONG_AGO) for n in range(50)
        ]
        merge.add(chunk([*early, Record(b"x", "late:0", step, timestamp=NOW)]), NOW)
        merge.take(merge.due(["early:0"]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert merge.heads() == {"late:0": 0}
    assert peak < 2 * 10**6
