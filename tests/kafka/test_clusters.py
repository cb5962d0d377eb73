"""Clusters with policies, without topic ids, or with many partitions."""

import random
import socket
import struct
from concurrent.futures import Future
from dataclasses import replace

import pytest
from confluent_kafka import KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient

from firstcopy.kafka import clients, transaction
from firstcopy.kafka.changelog import ChunkJoiner, Progress
from firstcopy.kafka.cluster import Cluster
from tests.kafka.stories import assert_exactly_once, feed, outputs_of, story
from tests.support.cluster import Message
from tests.support.processes import wait_for

MIB = 2**20
SERVERLESS = {  # the settings that MSK Serverless lets a topic have
    "cleanup.policy",
    "compression.type",
    "max.message.bytes",
    "message.timestamp.difference.max.ms",
    "message.timestamp.type",
    "retention.bytes",
    "retention.ms",
}


def impose(monkeypatch, allows):
    class Policed(AdminClient):
        def create_topics(self, topics, **options):
            allowed = [topic for topic in topics if allows(topic.config)]
            refusal = Future()
            refusal.set_exception(KafkaException(KafkaError(KafkaError.POLICY_VIOLATION, "no")))
            answers = super().create_topics(allowed, **options) if allowed else {}
            return {topic.topic: answers.get(topic.topic, refusal) for topic in topics}

    monkeypatch.setattr(clients, "AdminClient", Policed)


@pytest.mark.parametrize(
    ("cap", "settable"), [(8 * MIB, None), (8 * MIB, SERVERLESS), (1_048_588, None)]
)
def test_topics_fit_the_clusters_policy(kafka, start, operator, monkeypatch, cap, settable):
    def allows(config):
        return int(config["max.message.bytes"]) <= cap and set(config) <= (settable or set(config))

    impose(monkeypatch, allows)
    topic = kafka.topic()
    kafka.produce(topic, feed(10))
    start(topic).judges(10)

    for name in outputs_of(topic):
        config = operator.config(name)
        assert (config["max.message.bytes"], config["retention.ms"]) == (str(cap), "-1")


def test_a_policy_that_forbids_keeping_everything_is_refused(kafka, start, monkeypatch):
    impose(monkeypatch, lambda config: config["retention.ms"] != "-1")

    assert "settings that the cluster allows" in start(kafka.topic()).refusal()


def test_topics_may_get_their_ids_in_an_upgrade(kafka, start, operator, monkeypatch, tmp_path):
    describe = Cluster.describe

    def without_ids(*arguments):
        return {name: replace(t, id="A" * 22) for name, t in describe(*arguments).items()}

    topic = kafka.topic()
    kafka.produce(topic, [story(1)])
    with monkeypatch.context() as patch:
        patch.setattr(Cluster, "describe", without_ids)
        start(topic).judges(1).stop()
    for edit, disk in enumerate(["a", "new"], 1):
        kafka.produce(topic, [story(1, edit=edit)])
        start(topic, disk=disk).judges(1).stop()

    assert_exactly_once(kafka, topic)
    assert not (tmp_path / "a/set-aside").exists()
    operator.delete(topic)
    kafka.topic(name=topic)
    assert "deleted and made again" in start(topic).refusal()


def stored_bytes(kafka, topic):
    """The size of the answer to a fetch of partition 0, which no client tells."""
    request = struct.pack(">hhih", 1, 4, 1, -1)  # Fetch, version 4
    request += struct.pack(">iiiibih", -1, 0, 0, 8 * MIB, 0, 1, len(topic)) + topic.encode()
    request += struct.pack(">iiqi", 1, 0, 0, 8 * MIB)
    host, port = kafka.bootstrap_servers.rsplit(":", 1)
    with socket.create_connection((host, int(port))) as broker, broker.makefile("rb") as answer:
        broker.sendall(struct.pack(">i", len(request)) + request)
        return int.from_bytes(answer.read(4))


def test_outputs_are_compressed(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [story(1, words=400) | {"id": str(number)} for number in range(200)])
    start(topic).judges(200)

    published = sum(len(message.value) for message in kafka.read(f"{topic}.duplicates"))
    assert 4000 < stored_bytes(kafka, f"{topic}.duplicates") < published / 4


def changes(kafka, topic):
    consumer, joiner = kafka.consumer({"enable.partition.eof": True}), ChunkJoiner()
    consumer.assign([TopicPartition(f"firstcopy-{topic}.changelog", 0, -2)])
    found = []
    while not (message := consumer.poll(120)).error():
        found.append(joiner.add(message))
    consumer.close()
    return [change for change in found if change and change.delta]


def test_a_trickle_over_many_partitions_costs_little_and_restores_once_trimmed(
    kafka, start, operator, caplog
):
    topic = kafka.topic(40, {"retention.ms": -1})
    group, changelog = f"firstcopy-{topic}", f"firstcopy-{topic}.changelog"
    replica, sent = start(topic, window="1h"), 0

    def at(number):
        return 1_500_000_000_000 + 20_000 * number

    def send(partitions):
        nonlocal sent
        numbered = list(enumerate(partitions, sent + 1))
        messages = [Message(story(n), timestamp=at(n), partition=p) for n, p in numbered]
        kafka.produce(topic, messages)
        replica.judges(sent := sent + len(messages))

    for _ in range(8):
        send([*range(40)] * 3)
    replica.wait_for(lambda: kafka.read(changelog)[0].offset > 2, "the changelog to be trimmed")
    for partition in range(5):
        send([partition])
    replica.wait_for(lambda: kafka.is_settled(changelog), "the commit's marker")
    trickle = changes(kafka, topic)[-5:]
    assert [len(change.progress.offsets) for change in trickle] == [1] * 5

    with pytest.MonkeyPatch.context() as killed:
        killed.setattr("firstcopy.kafka.owner.Owner.finish", lambda _: None)
        replica.stop()
    operator.delete_group(group)
    replica = start(topic, disk="new", window="1h")
    for count in (1, 2):
        event = Message(story(sent + count), timestamp=at(sent), partition=7)
        kafka.produce(topic, [event])
        replica.judges(count)
    replica.stop()

    assert_exactly_once(kafka, topic)
    assert "offsets were moved" not in caplog.text
    assert len(changes(kafka, topic)[-1].progress.offsets) == 40


@pytest.mark.parametrize("seed", range(5))
def test_abridged_progress_adds_up(seed):
    chance = random.Random(seed)
    offsets = {f"news:{number}": 0 for number in range(chance.randrange(1, 60))}
    recorded, followed = {}, Progress()
    for checked_settings in range(50):
        moved = chance.sample(sorted(offsets), chance.randrange(min(len(offsets), 4) + 1))
        offsets = offsets | {name: offsets[name] + 1 for name in moved}
        change = Progress(offsets, checked_settings).since(recorded)
        recorded, followed = offsets, followed.then(change)

        assert change.offsets
        assert followed == Progress(offsets, checked_settings)


@pytest.mark.parametrize("others", ["idle", "busy"])
def test_an_idle_partitions_offset_is_committed_again(kafka, start, monkeypatch, others):
    """Kafka expires each offset by the time of its own last commit, which this log shows."""
    monkeypatch.setattr(transaction, "RENEW_EVERY", 0.5)
    topic = kafka.topic(2)
    kafka.produce(topic, [Message(story(0), partition=1)])
    start(topic).judges(1)
    key = len(topic).to_bytes(2) + topic.encode() + (1).to_bytes(4)

    def renewed():
        if others == "busy":
            kafka.produce(topic, [Message(story(0), partition=0)])
        return sum(m.key.endswith(key) for m in kafka.read("__consumer_offsets")) >= 3

    wait_for(renewed, "the offset to be renewed", timeout=60)


def test_an_owner_that_has_never_had_input_starts_again(kafka, start, monkeypatch):
    monkeypatch.setattr(transaction, "RENEW_EVERY", 0)
    topic = kafka.topic()
    with monkeypatch.context() as patch:
        looks = []
        patch.setattr(
            "firstcopy.kafka.watchdog.StallWatchdog.progress",
            lambda watchdog: looks.append(watchdog),
        )
        start(topic).wait_for(lambda: looks).stop()
    kafka.produce(topic, [story(1)])

    start(topic).judges(1)
