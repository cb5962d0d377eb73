"""A backlog is judged in order of time, and within --memory."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from confluent_kafka import TopicPartition

from firstcopy import Deduplicator
from firstcopy.kafka import read_ahead, source
from tests.kafka.stories import assert_exactly_once, feed, outputs_of, story, verdicts
from tests.support.cluster import Message, unique

LONG_AGO = 1_500_000_000_000
FOR_EVER = {"retention.ms": -1}
MIB = 2**20


def spread(events, partitions, stamped=True):
    generator = random.Random(1)
    weights = [1 + number % 6 for number in range(partitions)]
    places = generator.choices(range(partitions), weights, k=len(events))
    return [
        Message(event, timestamp=event["at"] if stamped else None, partition=partition)
        for event, partition in zip(events, places, strict=True)
    ]


def timed_feed(count):
    return [m.value | {"at": LONG_AGO + 1000 * place} for place, m in enumerate(feed(count))]


def kept_in_order(events):
    with Deduplicator(time="at") as deduplicator:
        judged = zip(events, deduplicator.add_all(events), strict=True)
        return {event["id"] for event, verdict in judged if verdict.outcome == "clean"}


@pytest.mark.parametrize(
    ("partitions", "room", "settings"),
    [(6, 128 * MIB, {}), (6, MIB // 2, {"time": "at"}), (48, 2 * MIB, {})],
    ids=["timestamps", "a time field, and little room", "many partitions"],
)
def test_the_first_copy_wins(kafka, start, monkeypatch, partitions, room, settings):
    monkeypatch.setattr(source, "MOST_HELD", room)
    events, topic = timed_feed(5000), kafka.topic(partitions, FOR_EVER)
    kafka.produce(topic, spread(events, partitions, stamped=not settings))
    start(topic, **settings).judges(len(events))

    assert set(verdicts(kafka.read(f"{topic}.clean"))) == kept_in_order(events)
    assert_exactly_once(kafka, topic)
    assert kafka.committed(f"firstcopy-{topic}", topic) == kafka.end_offsets(topic)


def test_what_waits_for_its_turn_is_not_committed(kafka, start, monkeypatch):
    monkeypatch.setattr(source, "MOST_HELD", MIB // 2)
    monkeypatch.setattr(source, "BATCH_RECORDS", 100)
    events, topic = timed_feed(4000), kafka.topic(6, FOR_EVER)
    kafka.produce(topic, spread(events, 6))
    for _ in range(3):
        start(topic).judges(200).stop()
    start(topic)

    assert_exactly_once(kafka, topic)
    assert set(verdicts(kafka.read(f"{topic}.clean"))) == kept_in_order(events)


def test_markers_aborted_records_and_open_transactions_hold_nothing_up(kafka, start, monkeypatch):
    monkeypatch.setattr(source, "LATE_PARTITION_WAIT", 3600)
    topic = kafka.topic(4, FOR_EVER)
    producer = kafka.producer({"transactional.id": unique(), "transaction.timeout.ms": 300_000})
    producer.init_transactions()
    for partition, end in enumerate([producer.commit_transaction, producer.abort_transaction, int]):
        producer.begin_transaction()
        producer.produce(topic, json.dumps(story(partition)), None, partition, timestamp=LONG_AGO)
        producer.flush()
        end()
    kafka.produce(topic, [Message(story(3), partition=3)])
    replica = start(topic).judges(2)

    group = replica.settings.shard_group
    replica.wait_for(lambda: kafka.committed(group, topic) == {0: 2, 1: 2, 2: 0, 3: 1})
    producer.commit_transaction()
    assert set(verdicts(kafka.read(*outputs_of(topic), count=3))) == {"0.0", "2.0", "3.0"}


def test_a_partition_that_gives_nothing_is_waited_for_only_a_while(kafka, start, monkeypatch):
    topic, begin = kafka.topic(2, FOR_EVER), source.Source.start
    silent, clients = [TopicPartition(topic, 0)], []

    def begin_without_a_leader(self, offsets):
        lost = begin(self, offsets)
        self._consumer.pause(silent)
        clients.append(self._consumer)
        return lost

    monkeypatch.setattr(source.Source, "start", begin_without_a_leader)
    monkeypatch.setattr(source, "LATE_PARTITION_WAIT", 0.5)
    kafka.produce(topic, [Message(story(number), partition=number % 2) for number in range(20)])
    start(topic).judges(10)
    clients[-1].resume(silent)

    assert_exactly_once(kafka, topic)


def test_a_limit_bounds_the_bytes_of_each_batch(kafka, start, monkeypatch):
    sizes, poll = [], read_ahead.ReadAhead.poll

    def limited(self):
        self.limit(3000)  # first, since `poll` begins the next batch
        work = poll(self)
        if work and work.batch:
            sizes.append([len(event.record.value) for event in work.batch.events])
        return work

    monkeypatch.setattr(read_ahead.ReadAhead, "poll", limited)
    topic = kafka.topic(2)
    kafka.produce(topic, [story(21)])
    replica = start(topic).judges(1)
    kafka.produce(topic, [story(22)])
    replica.judges(2)  # by the last batch that was begun without the limit
    kafka.produce(topic, [*map(story, range(20)), story(20, words=1000)])

    assert_exactly_once(kafka, topic)
    assert all(sum(batch) <= 3000 or len(batch) == 1 for batch in sizes)


def peak_memory(process):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1])


@pytest.fixture(scope="module")
def resends(kafka):
    """A gigabyte that takes a few megabytes in Kafka."""
    topic = kafka.topic(2)
    value = json.dumps(story(1, words=500))
    kafka.produce(topic, [value] * 200_000, {"compression.type": "zstd", "linger.ms": 100})
    return topic


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")
def test_a_compressed_backlog_is_read_within_memory(kafka, run_service, resends):
    service = run_service(kafka, "--input", resends, "--memory", "1GiB")
    service.wait_for(lambda: service.metric("firstcopy_events_total") > 10_000, timeout=300)

    assert peak_memory(service.process.pid) < 1024 * MIB


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")
def test_the_tools_read_a_compressed_backlog_a_little_at_a_time(kafka, resends):
    script = f"""if True:
        import re, time
        from firstcopy.kafka.clients import Clients
        from firstcopy.kafka.tail import Tail
        from firstcopy.settings.base import build_settings
        from firstcopy.settings.service import ServiceSettings

        values = dict(bootstrap_servers="{kafka.bootstrap_servers}", input="{resends}")
        tail = Tail(Clients(build_settings(ServiceSettings, values)).consumer_config())
        tail.assign(tail.starts(tail.partitions(["{resends}"])))
        count = 0
        while count < 20_000:
            count += len(tail.take(1))
            time.sleep(0.1)
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    """
    peak = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout

    assert 1024 * int(peak) < 400 * MIB
