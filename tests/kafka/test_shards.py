"""Scopes spread over shards give the verdicts of one shard."""

import pytest
from confluent_kafka.admin import NewPartitions

from firstcopy.events.scanner import Scanner
from firstcopy.kafka.shards import shard_of_scope
from tests.kafka.stories import assert_exactly_once, feed, outputs_of, story
from tests.support.cluster import Message, unique

TENANTS = [f"tenant-{number}" for number in range(100)]


def scoped_feed():
    """Each tenant sends the same stories, and has its name in the key, a header and the value."""
    return [
        Message(message.value | {"tenant": tenant}, tenant, [("tenant", tenant)])
        for message in feed(12)
        for tenant in TENANTS
    ]


def shards_of(start, topic, count, **settings):
    return [
        start(topic, disk=unique(), shards=count, shard=shard, **settings) for shard in range(count)
    ]


def elsewhere():
    name = unique()
    outputs = zip(("clean", "duplicates", "dead_letter"), outputs_of(name), strict=True)
    return {"group": name, **dict(outputs)}


def lineages(kafka, name, count):
    published = kafka.read(*outputs_of(name), count=count)
    return sorted((m.lineage for m in published), key=lambda lineage: lineage["source"])


@pytest.mark.parametrize(
    "settings",
    [
        {"scope": "tenant"},
        {"scope": "@header.tenant"},
        {"scope": "@key", "partitioned_by_scope": True},
    ],
    ids=["value", "header", "partitions"],
)
def test_resharding_from_one_to_two_gives_the_same_verdicts(kafka, start, settings):
    topic = kafka.topic(8)
    messages = [*scoped_feed(), Message(story(1)), Message(b"junk", "x", [("tenant", "x")])]
    kafka.produce(topic, messages)
    single = start(topic, **settings).judges(len(messages))
    names = elsewhere()
    shards = shards_of(start, topic, 2, **settings, **names)

    assert lineages(kafka, names["group"], len(messages)) == lineages(kafka, topic, len(messages))
    kept = single.metric("events_total", reason="new")
    single.wait_for(lambda: sum(shard.metric("originals") for shard in shards) == kept)
    assert all(0.3 < shard.metric("originals") / kept < 0.7 for shard in shards)

    def skipped():
        return sum(shard.metric("input_skipped_records_total") for shard in shards)

    expected = 0 if "partitioned_by_scope" in settings else len(messages)
    single.wait_for(lambda: skipped() >= expected, "the skipped records")
    assert skipped() == expected


@pytest.mark.parametrize(("before", "after"), [(1, 2), (2, 1), (2, 3)])
def test_a_changed_shard_count_is_refused(kafka, start, before, after):
    topic = kafka.topic()
    start(topic, scope="tenant", shards=before, shard=0).becomes("owner").stop()
    replica = start(topic, disk="new", scope="tenant", shards=after, shard=after - 1)

    assert f"runs with --shards {before}" in replica.refusal()


def test_shards_that_spread_records_differently_are_refused(kafka, start):
    topic = kafka.topic(2)
    kafka.produce(topic, scoped_feed())
    start(topic, scope="@key", shards=2, shard=0).judges(1)
    other = start(topic, disk="b", scope="@key", shards=2, shard=1, partitioned_by_scope=True)

    assert "Give all shards the same" in other.refusal()
    start(topic, disk="b", scope="@key", shards=2, shard=1).judges(1)


@pytest.mark.parametrize("time", [None, "at"])
@pytest.mark.parametrize("scope", ["tenant", "@key"])
def test_a_record_is_parsed_at_most_once(kafka, start, monkeypatch, scope, time):
    def produce(numbers):
        values = [story(n) | {"tenant": TENANTS[n], "at": 1_600_000_000 + n} for n in numbers]
        kafka.produce(topic, [Message(value, value["tenant"]) for value in values])

    def read():
        return shard.metric("events_total") + shard.metric("input_skipped_records_total")

    topic, scanned, scan = kafka.topic(3), [], Scanner.scan
    produce([0])
    shard = start(topic, scope=scope, time=time, shards=2, shard=0)
    shard.wait_for(lambda: read() == 1, "the check of the settings")
    monkeypatch.setattr(
        Scanner, "scan", lambda s, values: scanned.extend(values) or scan(s, values)
    )
    produce(range(1, 100))
    shard.wait_for(lambda: read() == 100)

    assert len(scanned) == len(set(scanned)) > 20


def test_a_record_that_only_its_own_shard_cannot_read_is_not_left_to_the_other(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [story(n, words=10 + n) | {"tenant": TENANTS[n]} for n in range(100)])
    start(topic, scope="tenant", shards=2, shard=0)
    start(topic, disk="b", scope="tenant", shards=2, shard=1, max_event_size=600)

    published = kafka.read(*outputs_of(topic), count=100)
    assert len({message.lineage["source"] for message in published}) == len(published) == 100
    assert any("error" in message.lineage for message in published)


@pytest.mark.parametrize("scope", ["tenant", "@header.tenant"])
def test_every_shard_applies_a_delete_without_a_scope_and_one_publishes_it(kafka, start, scope):
    tenants = [next(t for t in TENANTS if shard_of_scope(t, 3) == shard) for shard in range(3)]

    def posts(event):
        return [Message(event | {"tenant": t}, headers=[("tenant", t)]) for t in tenants]

    topic = kafka.topic()
    kafka.produce(topic, [*posts(story(1)), Message(None, "1.0"), *posts(story(1, edit=1))])
    for shard in shards_of(start, topic, 3, scope=scope):
        group = shard.settings.shard_group
        shard.wait_for(lambda group=group: kafka.committed(group, topic) == {0: 7})

    reasons = [lineage.get("reason") for lineage in lineages(kafka, topic, 7)]
    assert reasons == ["new"] * 3 + ["tombstone"] + ["new"] * 3


def test_a_changed_partition_count_is_refused_when_partitions_are_shared_out(kafka, start):
    topic = kafka.topic(2)
    replica = start(topic, scope="@key", shards=2, shard=0, partitioned_by_scope=True)
    replica.becomes("owner")
    kafka.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()

    assert "on 2 partitions" in replica.refusal()


def test_more_shards_than_partitions_are_refused(kafka, start):
    replica = start(kafka.topic(), scope="@key", shards=2, shard=1, partitioned_by_scope=True)

    assert "at least one for each" in replica.refusal()


def test_a_table_is_sharded_only_by_its_key(kafka, start):
    topic = kafka.topic(config={"cleanup.policy": "compact"})
    assert "is not in the key" in start(topic, scope="tenant", shards=2, shard=0).refusal()

    kafka.produce(topic, [Message(story(number), f"key-{number}") for number in range(20)])
    shards_of(start, topic, 2, scope="@key")
    assert_exactly_once(kafka, topic)
