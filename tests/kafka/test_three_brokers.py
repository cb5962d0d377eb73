"""What only shows where brokers know different things, and one of them can go."""

from concurrent.futures import Future

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient

from firstcopy.kafka import clients
from firstcopy.kafka.cluster import Cluster
from firstcopy.settings.service import ServiceSettings
from tests.kafka.stories import assert_exactly_once, feed
from tests.support.processes import free_port, wait_for
from tests.support.trio import Trio


def test_work_goes_on_without_the_broker_that_was_taken_for_the_controller(
    start, tmp_path, monkeypatch
):
    controllers = []

    class Telling(AdminClient):
        def describe_topics(self, *arguments, **options):
            if not controllers:
                controllers.append(self.list_topics(timeout=30).controller_id)
            return super().describe_topics(*arguments, **options)

    monkeypatch.setattr(clients, "AdminClient", Telling)
    with Trio(tmp_path / "kafka") as trio:
        topic = trio.topic(3)
        trio.produce(topic, feed(30))
        replica = start(topic, bootstrap_servers=trio.bootstrap_servers).judges(30)
        controllers.clear()
        wait_for(lambda: controllers)
        trio.brokers[controllers[0]].stop()
        trio.produce(topic, feed(30, first=30))

        # Far from both the seconds that it takes and the minutes that one client would wait.
        wait_for(lambda: replica.metric("events_total") >= 60, "work to go on", timeout=60)
        assert_exactly_once(trio, topic)
        replica.stop()


@pytest.mark.parametrize("call", ["describe_topics", "describe_configs"])
def test_a_first_start_waits_for_a_broker_that_has_yet_to_learn_of_a_topic(
    kafka, start, monkeypatch, call
):
    heard_of = set()

    def lagging(admin, *arguments, **options):
        answers = getattr(AdminClient, call)(admin, *arguments, **options)
        for asked, answer in answers.items():
            name = getattr(asked, "name", asked)
            if not answer.exception() and name not in heard_of:
                heard_of.add(name)
                answers[asked] = Future()
                answers[asked].set_exception(
                    KafkaException(KafkaError(KafkaError.UNKNOWN_TOPIC_OR_PART))
                )
        return answers

    monkeypatch.setattr(clients, "AdminClient", type("Lagging", (AdminClient,), {call: lagging}))
    topic = kafka.topic()
    kafka.produce(topic, feed(10))
    start(topic).judges(10)

    assert len(heard_of) == 7


def test_an_admin_client_that_has_failed_is_dropped(monkeypatch):
    lives = []

    class Counted(AdminClient):
        def __init__(self, config):
            super().__init__(config)
            lives.append("made")

        def __del__(self):
            lives.append("dropped")

    monkeypatch.setattr(clients, "AdminClient", Counted)
    monkeypatch.setattr("firstcopy.kafka.cluster.FIRST_TRY", 0.1)
    monkeypatch.setattr("firstcopy.kafka.cluster.DEADLINE", 0.2)
    nobody = f"127.0.0.1:{free_port()}"
    cluster = Cluster(clients.Clients(ServiceSettings(input="news", bootstrap_servers=nobody)))
    with pytest.raises(KafkaException):
        cluster.describe(["news"])

    assert lives == ["made", "dropped"] * 2
