import time
from contextlib import ExitStack, closing

from confluent_kafka import ConsumerGroupState

from firstcopy.kafka.clients import Clients
from firstcopy.kafka.election import Election
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings
from tests.support.processes import wait_for


def test_a_standby_that_leaves_amid_a_rebalance_is_not_waited_for(kafka):
    topic = kafka.topic()

    def stand(heartbeat):
        options = {"session.timeout.ms": "600000", "heartbeat.interval.ms": heartbeat}
        values = {"bootstrap_servers": kafka.bootstrap_servers, "input": topic, "group": topic}
        clients = Clients(build_settings(ServiceSettings, values | {"kafka_option": options}))
        election = stack.enter_context(closing(Election(clients, topic, topic)))
        election.join()
        return election

    def group():
        return kafka.admin.describe_consumer_groups([topic])[topic].result()

    def is_stable(members):
        now = group()
        return (now.state, len(now.members)) == (ConsumerGroupState.STABLE, members)

    with ExitStack() as stack:
        owner = stand(heartbeat="2000")  # a rebalance lasts until its next one
        wait_for(lambda: owner.won, "an owner")
        standby = stand(heartbeat="20")
        wait_for(lambda: is_stable(2), "a standby")
        stand(heartbeat="20")
        wait_for(lambda: len(group().members) == 3, "a newcomer")
        time.sleep(0.2)  # for the standby to hear of it

        standby.close()

        wait_for(lambda: is_stable(2), "the standby to be gone, long before its session ends")
        assert owner.won
