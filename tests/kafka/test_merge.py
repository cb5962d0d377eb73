"""The merge by time, fed as a client would feed it, without a broker."""

import random

import pytest

from firstcopy.events.model import Record
from firstcopy.kafka.merge import RECORD_OVERHEAD, PartitionMerge

NOW = 1_800_000_000_000
LONG_AGO = 1_500_000_000_000
IN_2100 = 4_102_444_800_000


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
    parked, taken, held = set(), [], 0
    while len(taken) < sum(map(len, logs.values())):
        unread = [name for name in logs if places[name] < len(logs[name])]
        for name, offset in merge.park().items():
            place = [record.offset for record in logs[name]].index(offset)
            held -= places[name] - place
            places[name] = place
            parked.add(name)
        size = len(next(filter(None, logs.values()))[0].value) + RECORD_OVERHEAD
        assert held * size <= max(room, size)
        parked -= set(merge.unpark(unread))
        batch = merge.take(merge.fitting(merge.due(unread), 20_000))
        taken += batch
        held -= len(batch)
        if not batch:
            readable = [n for n in logs if places[n] < len(logs[n]) and n not in parked]
            name = generator.choice(readable)
            records = logs[name][places[name] : places[name] + fetch]
            merge.add(records, [record.timestamp for record in records], NOW)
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
    merge.add([Record(b"x", "usual:0", 0)], [LONG_AGO], NOW)
    merge.add([Record(b"x", "clockless:0", offset) for offset in range(2000)], [0] * 2000, NOW)

    assert len(merge.due(unread=["clockless:0"])) == 2001
