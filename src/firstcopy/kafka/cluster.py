"""The administration that the service does: describe, create and trim topics."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from traceback import clear_frames
from typing import Any, TypeVar

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AclOperation,
    AdminClient,
    ConfigResource,
    NewTopic,
    OffsetSpec,
    ResourceType,
)

from firstcopy.errors import FirstcopyError
from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.errors import PolicyError, RefusalError
from firstcopy.kafka.records import partition_name, partition_of
from firstcopy.kafka.topic import SETTINGS, Topic

log = logging.getLogger(__name__)

AGAINST_POLICY = (KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG)
MAY_NOT_CREATE = (
    *AGAINST_POLICY,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.INVALID_REPLICATION_FACTOR,
    KafkaError.TOPIC_EXCEPTION,
)
FIRST_TRY = 3.0  # seconds of a DEADLINE, after which a new client is asked

Answer = TypeVar("Answer")


class Cluster:
    """Each method blocks for a few DEADLINEs at most, and may raise KafkaException.

    Several threads may use it at once.
    """

    def __init__(self, clients: Clients) -> None:
        self.servers = clients.servers
        self._clients = clients
        self._admin: AdminClient | None = None

    def close(self) -> None:
        self._admin = None

    def topic_names(self) -> set[str]:
        """The topics that we may see."""

        def ask(admin: AdminClient, timeout: float) -> set[str]:
            with self._needing(admin, ""):
                return set(admin.list_topics(timeout=timeout).topics)

        return self._ask(ask)

    def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those of the topics that exist, as far as the brokers that are asked know yet."""
        found = self._ask(partial(self._describe, list(names)))
        self._clients.answered = True
        return self._ask(partial(self._configure, found)) if found else {}

    def existing(self, names: Collection[str], remedy: str) -> dict[str, Topic]:
        """Raises FirstcopyError, with the remedy, unless all of the topics exist."""
        found = self.describe(names)
        for name in names:
            if name not in found:
                raise FirstcopyError(f"topic {name} does not exist on {self.servers}. {remedy}")
        return found

    def create(self, topics: list[Topic]) -> None:
        """Raises RefusalError, with the commands to run, for those that we may not create."""
        wanted = [NewTopic(t.name, t.partitions, t.replicas, config=t.config) for t in topics]

        def ask(admin: AdminClient, timeout: float) -> list[tuple[Topic, KafkaError]]:
            asked = admin.create_topics(wanted, request_timeout=timeout)
            return [(t, why) for t in topics if (why := self._not_created(t, asked[t.name]))]

        if refused := self._ask(ask):
            commands = "".join(f"\n  {topic.create_command(self.servers)}" for topic, _ in refused)
            topic, why = refused[0]
            kind, remedy = RefusalError, "Grant Create on these topics, or have them created"
            if why.code() in AGAINST_POLICY:
                kind, remedy = PolicyError, "Create them with settings that the cluster allows"
            raise kind(
                f"Kafka would not create topic {topic.name}: {why.str().rstrip('.')}. "
                f"{remedy}:{commands}"
            )

    def may_write(self, topic: str) -> bool:
        """A broker that does not tell is taken to allow it."""

        def ask(admin: AdminClient, timeout: float) -> bool:
            asked = admin.describe_topics(
                TopicCollection([topic]),
                request_timeout=timeout,
                include_authorized_operations=True,
            )
            allowed = asked[topic].result().authorized_operations
            return not allowed or AclOperation.WRITE in allowed

        return self._ask(ask)

    def trim(self, topic: str, offset: int) -> None:
        """Delete the records before an offset."""

        def ask(admin: AdminClient, timeout: float) -> None:
            before = [TopicPartition(topic, 0, offset)]
            asked = admin.delete_records(before, request_timeout=timeout, operation_timeout=1)
            with self._needing(admin, f"Delete on topic {topic}"):
                for answer in asked.values():
                    answer.result()

        self._ask(ask)

    def ends(self, partitions: Iterable[str]) -> dict[str, int]:
        """How far a `read_committed` consumer can read each `topic:partition`."""
        end = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        latest = {TopicPartition(*partition_of(name)): end for name in partitions}

        def ask(admin: AdminClient, timeout: float) -> dict[str, int]:
            asked = admin.list_offsets(
                latest, isolation_level=IsolationLevel.READ_COMMITTED, request_timeout=timeout
            )
            with self._needing(admin, "Read on the input topics"):
                return {
                    partition_name(at.topic, at.partition): answer.result().offset
                    for at, answer in asked.items()
                }

        return self._ask(ask)

    def offset_metadata(self, group: str) -> set[str]:
        """The metadata that was committed with a group's offsets."""

        def ask(admin: AdminClient, timeout: float) -> set[str]:
            asked = admin.list_consumer_group_offsets(
                [ConsumerGroupTopicPartitions(group)], request_timeout=timeout
            )
            with self._needing(admin, f"Describe on group {group}"):
                offsets = asked[group].result().topic_partitions
            return {at.metadata for at in offsets if at.metadata}

        return self._ask(ask)

    def _ask(self, question: Callable[[AdminClient, float], Answer]) -> Answer:
        """A client that has failed is never used again.

        It would wait for minutes for the broker that it takes for the controller, and may never
        ask a group's coordinator again (confluentinc/librdkafka#5511).
        """
        try:
            return self._ask_once(question, FIRST_TRY)
        except KafkaException:
            return self._ask_once(question, DEADLINE - FIRST_TRY)

    def _ask_once(self, question: Callable[[AdminClient, float], Answer], timeout: float) -> Answer:
        if (admin := self._admin) is None:
            admin = self._admin = self._clients.admin()
        try:
            return question(admin, timeout)
        except KafkaException as error:
            # The error is in a cycle with its futures, and its frames would keep the client alive.
            admin = self._admin = None
            clear_frames(error.__traceback__)
            raise

    def _describe(self, names: list[str], admin: AdminClient, timeout: float) -> list[Topic]:
        asked = admin.describe_topics(TopicCollection(names), request_timeout=timeout)
        topics = []
        for name, answer in asked.items():
            with self._needing(admin, f"Read (for an input) or Write on topic {name}"):
                found = _if_known(answer)
            if found is not None:
                replicas = min(len(partition.replicas) for partition in found.partitions)
                topics.append(
                    Topic(name, len(found.partitions), replicas=replicas, id=str(found.topic_id))
                )
        return topics

    def _configure(
        self, topics: list[Topic], admin: AdminClient, timeout: float
    ) -> dict[str, Topic]:
        resources = [ConfigResource(ResourceType.TOPIC, topic.name) for topic in topics]
        asked = admin.describe_configs(resources, request_timeout=timeout)
        configured = {}
        for topic, resource in zip(topics, resources, strict=True):
            with self._needing(admin, f"DescribeConfigs on topic {topic.name}"):
                entries = _if_known(asked[resource])  # this may be another broker
            if entries is not None:
                values = {name: entries[name].value for name in SETTINGS if name in entries}
                config = {name: value for name, value in values.items() if value is not None}
                configured[topic.name] = replace(topic, config=config)
        return configured

    def _not_created(self, topic: Topic, answer: Future[Any]) -> KafkaError | None:
        try:
            answer.result()
        except KafkaException as error:
            cause: KafkaError = error.args[0]
            if cause.code() in MAY_NOT_CREATE:
                return cause
            if cause.code() != KafkaError.TOPIC_ALREADY_EXISTS:  # by another replica
                raise
        else:
            log.info("created topic %s, with unlimited retention", topic.name)
        return None

    @contextmanager
    def _needing(self, admin: AdminClient, permission: str) -> Iterator[None]:
        with self._clients.needing(permission):
            try:
                yield
            finally:
                admin.poll(0)  # a failed login is told only to the error callback


def _if_known(answer: Future[Any]) -> Any:
    try:
        return answer.result()
    except KafkaException as error:
        if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            return None
        raise


class InProcessCluster(Cluster):
    """For librdkafka's in-process cluster, which has no admin API.

    There a topic comes into being when it is first named, has no settings and is never trimmed.
    """

    def __init__(self, clients: Clients) -> None:
        super().__init__(clients)
        self._producer = clients.producer({"allow.auto.create.topics": True})

    def topic_names(self) -> set[str]:
        return set(self._producer.list_topics(timeout=DEADLINE).topics)

    def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        return {name: Topic(name, self._partitions(name)) for name in names}

    def may_write(self, topic: str) -> bool:
        return True

    def trim(self, topic: str, offset: int) -> None:
        """Its topics end with the process."""

    def ends(self, partitions: Iterable[str]) -> dict[str, int]:
        return {}

    def offset_metadata(self, group: str) -> set[str]:
        return set()

    def _partitions(self, name: str) -> int:
        made = self._producer.list_topics(name, timeout=DEADLINE).topics[name].partitions
        # It gives every topic four partitions; of an internal one, only the first is used.
        return 1 if name.endswith((".changelog", ".releases")) else len(made)
