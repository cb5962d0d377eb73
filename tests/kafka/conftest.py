import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType

from firstcopy.kafka import cluster_monitor, service, session, state, text_guard, watchdog
from firstcopy.kafka.errors import RefusalError
from firstcopy.observe.metrics import metrics_for
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings
from tests.support.cluster import PATIENCE
from tests.support.processes import wait_for


class Replica:
    """The real service on a thread, which starts far sooner than a process."""

    def __init__(self, settings):
        self.settings = settings
        self.metrics = metrics_for(settings)
        self._stopping = threading.Event()
        thread = ThreadPoolExecutor(1)
        self._run = thread.submit(service.Service(settings, self._stopping, self.metrics).run)
        thread.shutdown(wait=False)

    def stop(self):
        self._stopping.set()
        self._run.result(PATIENCE)

    def end(self):
        self._stopping.set()
        self._run.exception(PATIENCE)

    def refusal(self):
        """Waits for it to stop by itself, and returns the message."""
        error = self._run.exception(PATIENCE)
        assert isinstance(error, RefusalError), repr(error)
        return str(error)

    def failure(self):
        return self._run.exception(PATIENCE)

    def metric(self, name, **labels):
        return sum(
            sample.value
            for family in self.metrics.collector.collect()
            for sample in family.samples
            if sample.name == f"firstcopy_{name}" and labels.items() <= sample.labels.items()
        )

    def wait_for(self, condition, what="a condition"):
        def met():
            assert not self._run.done(), self._run.result()
            return condition()

        wait_for(met, what, interval=0.02)
        return self

    def becomes(self, role):
        return self.wait_for(lambda: self.metrics.role == role, f"the role {role}")

    def judges(self, count):
        return self.wait_for(lambda: self.metric("events_total") >= count, f"{count} verdicts")


@pytest.fixture
def start(kafka, tmp_path, monkeypatch):
    """Starts a Replica on an input. Those with the same `disk` use the same state directory."""
    monkeypatch.setattr(session, "HOUSEKEEPING_EVERY", 0.3)
    monkeypatch.setattr(cluster_monitor, "TOPICS_EVERY", 0.3)
    # Without the warm-up, a batch may compile.
    monkeypatch.setattr(watchdog, "STEP_TIMEOUT", PATIENCE)
    monkeypatch.setattr(text_guard, "LONGEST_HOLD", 1.0)
    monkeypatch.setattr(state, "warm_up", lambda *_: None)  # processes do it
    replicas = []

    def start(topic, disk="a", **settings):
        place = {"bootstrap_servers": kafka.bootstrap_servers, "state_dir": tmp_path / disk}
        values = place | {"input": topic, "memory": "512MiB"} | settings
        replicas.append(Replica(build_settings(ServiceSettings, values)))
        return replicas[-1]

    yield start
    for replica in replicas:
        replica.end()


class Operator:
    """What an administrator does to a cluster."""

    def __init__(self, kafka):
        self._kafka = kafka
        self._admin = kafka.admin

    def config(self, topic):
        resource = ConfigResource(ResourceType.TOPIC, topic)
        entries = self._admin.describe_configs([resource])[resource].result()
        return {name: entry.value for name, entry in entries.items()}

    def configure(self, topic, name, value):
        entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource(ResourceType.TOPIC, topic, incremental_configs=[entry])
        self._admin.incremental_alter_configs([resource])[resource].result()
        wait_for(lambda: self.config(topic)[name] == value)

    def delete(self, topic):
        self._admin.delete_topics([topic])[topic].result()
        wait_for(lambda: not self._kafka.partitions(topic))

    def delete_records(self, topic, before):
        [answer] = self._admin.delete_records([TopicPartition(topic, 0, before)]).values()
        answer.result()

    def delete_group(self, group):
        self._admin.delete_consumer_groups([group])[group].result()

    def reset_offsets(self, group, topic, offsets):
        places = [TopicPartition(topic, number, offset) for number, offset in offsets.items()]
        asked = [ConsumerGroupTopicPartitions(group, places)]
        answer = self._admin.alter_consumer_group_offsets(asked)[group].result()
        assert not any(place.error for place in answer.topic_partitions)


@pytest.fixture
def operator(kafka):
    return Operator(kafka)
