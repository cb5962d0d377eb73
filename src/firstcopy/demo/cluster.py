"""A cluster and an input topic for one run of the demo."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from confluent_kafka import KafkaError, KafkaException, Producer

from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.cluster import Cluster, InProcessCluster
from firstcopy.kafka.topic import Topic
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings

log = logging.getLogger(__name__)

BROKERS_DEFAULT = -1
DEMO_SETTINGS = {"preset": "news", "stories": "on"}


@dataclass(frozen=True)
class DemoCluster:
    given: dict[str, object]  # the settings, as a user would give them
    settings: ServiceSettings
    clients: Clients
    admin: type[Cluster]

    @property
    def makes_topics_itself(self) -> bool:
        return self.admin is InProcessCluster


@contextmanager
def in_process(state_dir: Path) -> Iterator[DemoCluster]:
    """librdkafka's own cluster, on loopback. It lasts as long as the client that made it."""
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = host.list_topics(timeout=DEADLINE).brokers.values()
    values: dict[str, object] = {
        "bootstrap_servers": f"{broker.host}:{broker.port}",
        "input": "news",
        "state_dir": state_dir,
        **DEMO_SETTINGS,
        "kafka_option": {"security.protocol": "plaintext"},  # whatever FIRSTCOPY_X_* says
    }
    settings = build_settings(ServiceSettings, values)
    yield DemoCluster(values, settings, Clients(settings), InProcessCluster)


@contextmanager
def on_real_cluster(state_dir: Path, connection: Mapping[str, object]) -> Iterator[DemoCluster]:
    """Every topic and the group have a name that is new, and are deleted afterwards."""
    name = f"firstcopy-demo-{uuid4().hex[:8]}"
    values = {**connection, "input": name, "group": name, "state_dir": state_dir, **DEMO_SETTINGS}
    settings = build_settings(ServiceSettings, values)
    clients = Clients(settings)
    try:
        cluster = Cluster(clients)
        cluster.topic_names()  # if it is out of reach, this call's error says why
        cluster.create([Topic(name, 1, replicas=BROKERS_DEFAULT)])
    except KafkaException as error:
        raise clients.explain(error) from None
    try:
        yield DemoCluster(values, settings, clients, Cluster)
    finally:
        _clear(settings, clients)


def _clear(settings: ServiceSettings, clients: Clients) -> None:
    admin = clients.admin()
    with suppress(KafkaException):  # Kafka forgets an empty group by itself
        asked = admin.delete_consumer_groups([settings.shard_group], request_timeout=DEADLINE)
        asked[settings.shard_group].result()
    internal = settings.changelog_topic, settings.releases_topic
    names = [*settings.input, *settings.output_topics, settings.retractions_topic, *internal]
    for name, answer in admin.delete_topics(names, request_timeout=DEADLINE).items():
        try:
            answer.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                log.warning("Topic %s is left behind: %s", name, error.args[0].str())
