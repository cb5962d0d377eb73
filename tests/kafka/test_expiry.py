"""Time in a backfill, and the trimming of the changelog."""

from dataclasses import replace

import pytest

from firstcopy.kafka import source
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.errors import timed_out
from firstcopy.kafka.shards import shard_of_scope
from tests.kafka.stories import story, verdicts
from tests.support.cluster import Message

DAY = 86_400_000
LONG_AGO = 1_500_000_000_000


def on_day(day, event, partition=0):
    return Message(event, timestamp=LONG_AGO + int(day * DAY), partition=partition)


def days(first, last, each=400, partition=0):
    numbers = range(first * each, last * each)
    return [on_day(number / each, story(number, words=10), partition) for number in numbers]


def wait_until_trimmed(kafka, replica, past=0):
    changelog = replica.settings.changelog_topic
    return replica.wait_for(lambda: kafka.read(changelog)[0].offset > past, "a trimmed changelog")


@pytest.fixture(autouse=True)
def many_deltas(monkeypatch):
    monkeypatch.setattr(source, "BATCH_RECORDS", 500)


def test_a_partition_far_ahead_expires_nothing_early(kafka, start):
    topic = kafka.topic(2, {"retention.ms": -1})
    kafka.produce(topic, [on_day(0, story(-1)), *days(0, 1)])
    replica = start(topic, window="1d").judges(401)
    kafka.produce(topic, days(1, 10, partition=1))
    replica.judges(4001)
    kafka.produce(topic, [on_day(0.9, story(-1, edit=1))])
    replica.judges(4002)

    assert verdicts(kafka.read(f"{topic}.duplicates")) == {"-1.1": "-1.0"}


def test_an_idle_partition_does_not_hold_expiry_back(kafka, start, monkeypatch):
    monkeypatch.setattr(source, "IDLE_AFTER", 0.0)
    topic = kafka.topic(3, {"retention.ms": -1})
    kafka.produce(topic, days(0, 1))
    replica = start(topic, window="1d").judges(400)
    kafka.produce(topic, days(1, 10, partition=1))
    replica.judges(4000)

    wait_until_trimmed(kafka, replica)


def test_a_partition_of_another_shards_scopes_does_not_hold_expiry_back(kafka, start):
    ours, theirs = (
        next(key for key in "abcdefgh" if shard_of_scope(key, 2) == shard) for shard in (0, 1)
    )
    topic = kafka.topic(2, {"retention.ms": -1})
    replica = start(topic, window="1d", scope="@key", shards=2, shard=0).becomes("owner")
    kafka.produce(topic, [Message(story(-1), theirs, partition=1)])
    replica.wait_for(lambda: replica.metric("input_skipped_records_total"))
    kafka.produce(topic, [replace(message, key=ours) for message in days(0, 10)])

    wait_until_trimmed(kafka, replica.judges(4000))


def test_a_trim_that_fails_is_warned_of_once_and_tried_again(kafka, start, monkeypatch, caplog):
    attempts = []

    def refuse(_, *arguments):
        attempts.append(arguments)
        raise timed_out("no answer")

    topic = kafka.topic(config={"retention.ms": -1})
    kafka.produce(topic, days(0, 5))
    with monkeypatch.context() as patch:
        patch.setattr(Cluster, "trim", refuse)
        replica = start(topic, window="1d").judges(2000)
        replica.wait_for(lambda: len(attempts) > len(set(attempts)))

    wait_until_trimmed(kafka, replica)
    assert caplog.text.count("cannot trim") == 1


def test_the_changelog_is_trimmed_and_a_standby_older_than_that_is_rebuilt(kafka, start, caplog):
    topic = kafka.topic(config={"retention.ms": -1})
    changelog = f"firstcopy-{topic}.changelog"
    kafka.produce(topic, days(0, 1))
    start(topic, disk="old", window="1d").judges(400).stop()
    left_at = kafka.end_offsets(changelog)[0]
    kafka.produce(topic, [*days(1, 20), on_day(20, story(-1))])
    owner = start(topic, window="1d").judges(7601)
    wait_until_trimmed(kafka, owner, past=left_at).stop()

    kafka.produce(topic, [on_day(20.5, story(-1, edit=1))])
    start(topic, disk="old", window="1d").judges(1)
    assert f"{changelog} no longer has offset" in caplog.text
    assert verdicts(kafka.read(f"{topic}.duplicates")) == {"-1.1": "-1.0"}
    assert len(kafka.read(f"{topic}.clean")) == 8001
