"""A test's view of a Kafka cluster: make topics, write to them and read them back."""

import json
import time
import uuid
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from tests.support.processes import wait_for
from tests.support.quotas import alter_quota

PATIENCE = 120  # seconds
_NOT_YET = {
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError._UNKNOWN_PARTITION,
    KafkaError._NOENT,
    KafkaError._DESTROY_BROKER,  # a broker that has just started may not know of the others
}


@dataclass(frozen=True)
class Message:
    """A record to write, or one that was read. A dict is written as JSON and a str as UTF-8."""

    value: object
    key: object = None
    headers: list | None = None
    timestamp: int | None = None
    partition: int | None = None
    offset: int | None = None
    topic: str | None = None

    @property
    def json(self):
        return json.loads(self.value)

    @property
    def lineage(self):
        """The `firstcopy.*` headers as text, without that prefix."""
        return {
            name.removeprefix("firstcopy."): value.decode()
            for name, value in self.headers or ()
            if name.startswith("firstcopy.")
        }

    @property
    def source(self):
        """Where it was read, as lineage spells that."""
        return f"{self.topic}:{self.partition}:{self.offset}"


def unique(prefix="test"):
    """A name for a topic or group that no other test uses."""
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


class Cluster:
    def __init__(self, bootstrap_servers, client_config=None):
        self.bootstrap_servers = bootstrap_servers
        self.config = {"bootstrap.servers": bootstrap_servers, "log_level": 0} | (
            client_config or {}
        )

    @cached_property
    def admin(self):
        return AdminClient(self.config)

    def producer(self, config=None):
        defaults = {"enable.idempotence": True, "partitioner": "murmur2_random"}
        return Producer(self.config | defaults | (config or {}))

    def consumer(self, config=None):
        defaults = {
            "group.id": unique("reader"),
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 50,
            "fetch.queue.backoff.ms": 10,
        }
        return Consumer(self.config | defaults | (config or {}))

    def topic(self, partitions=1, config=None, name=None):
        """Creates a topic, by default with a unique name, and returns the name."""
        name = name or unique()
        settings = {key: str(value) for key, value in (config or {}).items()}
        wait_for(lambda: self._create(NewTopic(name, partitions, config=settings)), f"topic {name}")
        wait_for(lambda: self.end_offsets(name), f"topic {name}", interval=0.02)
        return name

    def _create(self, topic):
        admin = self.admin
        try:
            admin.create_topics([topic])[topic.topic].result()
        except KafkaException as error:
            # A try that timed out may have made it after all.
            if error.args[0].code() in (*_NOT_YET, KafkaError.TOPIC_ALREADY_EXISTS):
                return bool(self.partitions(topic.topic))
            raise
        return True

    def partitions(self, topic):
        """The topic's partition numbers; none if it does not exist."""
        return sorted(self.admin.list_topics(topic, timeout=PATIENCE).topics[topic].partitions)

    def set_quota(self, client_id=None, **rates):
        """Such as `producer_byte_rate=1024`, on each broker; None lifts one.

        Without `client_id` it holds for each client that has no quota of its own.
        """
        addresses = self.bootstrap_servers.split(",")
        wait_for(lambda: any(alter_quota(at, client_id, rates) for at in addresses), "the quota")

    def is_settled(self, topic):
        """Whether no transaction is open in it. Its markers come after the commit has returned."""
        return self.end_offsets(topic, IsolationLevel.READ_COMMITTED) == self.end_offsets(topic)

    def end_offsets(self, topic, isolation=IsolationLevel.READ_UNCOMMITTED):
        """Each partition's high watermark; none if the topic is not there yet."""
        asked = {TopicPartition(topic, n): OffsetSpec.latest() for n in self.partitions(topic)}
        options = {"isolation_level": isolation, "request_timeout": PATIENCE}
        try:
            answers = self.admin.list_offsets(asked, **options) if asked else {}
            return {at.partition: answer.result().offset for at, answer in answers.items()}
        except KafkaException as error:
            if error.args[0].code() in _NOT_YET:
                return {}
            raise

    def committed(self, group, topic):
        """The group's committed offset in each partition that has one."""
        consumer = self.consumer({"group.id": group})
        try:
            asked = [TopicPartition(topic, number) for number in self.partitions(topic)]
            answers = consumer.committed(asked, timeout=PATIENCE)
            return {at.partition: at.offset for at in answers if at.offset >= 0}
        finally:
            consumer.close()

    def move_offsets(self, group, topic, offsets):
        """Sets a group's offset in each of these partitions, once the group has no members."""
        places = [TopicPartition(topic, number, offset) for number, offset in offsets.items()]

        def moved():
            with suppress(KafkaException), closing(self.consumer({"group.id": group})) as consumer:
                return not any(
                    at.error for at in consumer.commit(offsets=places, asynchronous=False)
                )
            return False

        wait_for(moved, f"the offsets of {group} to move")

    def produce(self, topic, messages, config=None):
        """Writes Messages, or bare values, and waits until the broker has them all."""
        producer = self.producer(config)
        errors = []

        def delivered(error, _):
            if error:
                errors.append(error)

        for count, item in enumerate(messages, 1):
            message = item if isinstance(item, Message) else Message(item)
            producer.produce(
                topic,
                json.dumps(message.value) if isinstance(message.value, dict) else message.value,
                message.key,
                partition=-1 if message.partition is None else message.partition,
                timestamp=message.timestamp or 0,
                headers=message.headers,
                on_delivery=delivered,
            )
            if count % 20_000 == 0:
                producer.flush(PATIENCE)
        assert producer.flush(PATIENCE) == 0, f"records for {topic} were not delivered"
        assert not errors, errors[0]

    def read(self, *topics, count=0, timeout=PATIENCE):
        """All that is committed in the topics, in order of topic, partition and offset.

        With `count`, it first waits until the topics exist and hold that many between them.
        """
        wait_for(lambda: all(map(self.end_offsets, topics)), f"topics {topics}", timeout)
        starts = [
            TopicPartition(t, n, OFFSET_BEGINNING) for t in topics for n in self.partitions(t)
        ]
        consumer = self.consumer({"enable.partition.eof": True})
        try:
            consumer.assign(starts)
            found = _read_to_end(consumer, starts, count, time.monotonic() + timeout)
        finally:
            consumer.close()
        return sorted(found, key=lambda m: (topics.index(m.topic), m.partition, m.offset))


def _read_to_end(consumer, starts, count, deadline):
    found = []
    unfinished = {(at.topic, at.partition) for at in starts}
    while unfinished or len(found) < count:
        if time.monotonic() > deadline:
            raise TimeoutError(f"read {len(found)} of {count} records; not at end: {unfinished}")
        for record in consumer.consume(10_000, 0.05):
            place = (record.topic(), record.partition())
            if not record.error():
                unfinished.add(place)
                found.append(_message(record))
            elif record.error().code() == KafkaError._PARTITION_EOF:
                unfinished.discard(place)
            else:
                raise KafkaException(record.error())
    return found


def _message(record):
    return Message(
        value=record.value(),
        key=record.key(),
        headers=record.headers() or [],
        timestamp=record.timestamp()[1],
        partition=record.partition(),
        offset=record.offset(),
        topic=record.topic(),
    )
