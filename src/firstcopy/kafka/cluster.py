"""The administration that the service does: describe, create and trim topics."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import ConfigResource, NewTopic, ResourceType  # type: ignore[attr-defined]

from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.errors import RefusalError
from firstcopy.kafka.topic import SETTINGS, Topic

log = logging.getLogger(__name__)

MAY_NOT_CREATE = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.POLICY_VIOLATION,
    KafkaError.INVALID_CONFIG,
    KafkaError.INVALID_REPLICATION_FACTOR,
    KafkaError.TOPIC_EXCEPTION,
)


class Cluster:
    """Each method blocks for a few DEADLINEs at most, and may raise KafkaException."""

    def __init__(self, clients: Clients) -> None:
        self.servers = clients.servers
        self._clients = clients
        self._admin = clients.admin()

    def topic_names(self) -> set[str]:
        """The topics that we may see."""
        with self._needing(""):
            return set(self._admin.list_topics(timeout=DEADLINE).topics)

    def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those of the topics that exist."""
        asked = self._admin.describe_topics(TopicCollection(list(names)), request_timeout=DEADLINE)
        found = [topic for name in asked if (topic := self._described(name, asked[name]))]
        if not found:
            return {}
        resources = [ConfigResource(ResourceType.TOPIC, topic.name) for topic in found]
        configs = self._admin.describe_configs(resources, request_timeout=DEADLINE)
        return {
            topic.name: self._configured(topic, configs[resource])
            for topic, resource in zip(found, resources, strict=True)
        }

    def create(self, topics: list[Topic]) -> None:
        """Raises RefusalError, with the commands to run, for those that we may not create."""
        wanted = [NewTopic(t.name, t.partitions, t.replicas, config=t.config) for t in topics]
        asked = self._admin.create_topics(wanted, request_timeout=DEADLINE)
        refused = [(t, why) for t in topics if (why := self._not_created(t, asked[t.name]))]
        if refused:
            commands = "".join(f"\n  {topic.create_command(self.servers)}" for topic, _ in refused)
            raise RefusalError(
                f"Kafka would not create topic {refused[0][0].name}: {refused[0][1]} "
                f"Grant Create on these topics, or have them created:{commands}"
            )

    def trim(self, topic: str, offset: int) -> None:
        """Delete the records before an offset."""
        asked = self._admin.delete_records(
            [TopicPartition(topic, 0, offset)], request_timeout=DEADLINE, operation_timeout=1
        )
        with self._needing(f"Delete on topic {topic}"):
            for answer in asked.values():
                answer.result()

    def offset_notes(self, group: str) -> set[str]:
        """The metadata that was committed with a group's offsets."""
        # A client that has once lost its connection to a group's coordinator may never ask it
        # again (confluentinc/librdkafka#5511).
        admin = self._clients.admin()
        asked = admin.list_consumer_group_offsets(
            [ConsumerGroupTopicPartitions(group)], request_timeout=DEADLINE
        )
        with self._needing(f"Describe on group {group}"):
            return {at.metadata for at in asked[group].result().topic_partitions if at.metadata}

    def _described(self, name: str, answer: Future[Any]) -> Topic | None:
        with self._needing(f"Read (for an input) or Write on topic {name}"):
            try:
                found = answer.result()
            except KafkaException as error:
                if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                    return None
                raise
        replicas = min(len(partition.replicas) for partition in found.partitions)
        return Topic(name, len(found.partitions), replicas=replicas, id=str(found.topic_id))

    def _configured(self, topic: Topic, answer: Future[Any]) -> Topic:
        with self._needing(f"DescribeConfigs on topic {topic.name}"):
            entries = answer.result()
        known = [name for name in SETTINGS if name in entries and entries[name].value is not None]
        return replace(topic, config={name: entries[name].value for name in known})

    def _not_created(self, topic: Topic, answer: Future[Any]) -> str | None:
        try:
            answer.result()
        except KafkaException as error:
            if error.args[0].code() in MAY_NOT_CREATE:
                return f"{error.args[0].str().rstrip('.')}."
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:  # by another replica
                raise
        else:
            log.info("created topic %s, with unlimited retention", topic.name)
        return None

    @contextmanager
    def _needing(self, permission: str) -> Iterator[None]:
        with self._clients.needing(permission):
            try:
                yield
            finally:
                self._admin.poll(0)  # a failed login is told only to the error callback


class BasicCluster(Cluster):
    """For librdkafka's in-process cluster, which has no admin API.

    There a topic comes into being when it is first named, has no settings and is never trimmed.
    """

    def __init__(self, clients: Clients) -> None:
        self.servers = clients.servers
        self._producer = clients.producer({"allow.auto.create.topics": True})

    def topic_names(self) -> set[str]:
        return set(self._producer.list_topics(timeout=DEADLINE).topics)

    def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        return {name: Topic(name, self._partitions(name)) for name in names}

    def trim(self, topic: str, offset: int) -> None:
        """Its topics end with the process."""

    def offset_notes(self, group: str) -> set[str]:
        return set()

    def _partitions(self, name: str) -> int:
        made = self._producer.list_topics(name, timeout=DEADLINE).topics[name].partitions
        # It gives every topic four partitions; of an internal one, only the first is used.
        return 1 if name.endswith((".changelog", ".releases")) else len(made)
