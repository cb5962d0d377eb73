"""An owner that makes no progress hands over and says why. One that is only slow carries on."""

import threading
import time

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer

from firstcopy.kafka import batch_sizer, clients, cluster_monitor, transaction, watchdog
from firstcopy.kafka.election import Election
from firstcopy.matching.engine import Engine
from tests.kafka.stories import assert_exactly_once, feed, story
from tests.support.cluster import unique

FAULTY = {"client.id": "faulty"}


@pytest.fixture
def sabotage(monkeypatch):
    """Replaces a method in the clients of the FAULTY replica, from when `armed` is set."""
    armed = threading.Event()

    def sabotage(kind, method, fault):
        class Sabotaged(kind):
            def __init__(self, config):
                super().__init__(config)
                self.faulty = FAULTY.items() <= config.items()

        def call(client, *arguments):
            if client.faulty and armed.is_set():
                return fault(client, *arguments)
            return getattr(kind, method)(client, *arguments)

        setattr(Sabotaged, method, call)
        monkeypatch.setattr(clients, kind.__name__, Sabotaged)
        return armed

    return sabotage


@pytest.fixture
def hang():
    over = threading.Event()

    def hang(*_):
        over.wait()
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))

    yield hang
    over.set()


@pytest.fixture(autouse=True)
def look_often(monkeypatch):
    monkeypatch.setattr(cluster_monitor, "ENDS_EVERY", 0.2)


def deliver_nothing(*_):
    time.sleep(0.01)
    return []


def reject(*_):
    raise KafkaException(KafkaError(KafkaError.INVALID_RECORD, "the broker's policy says no"))


def lose_patience_soon(monkeypatch, seconds=3.0):
    monkeypatch.setattr(watchdog, "STEP_TIMEOUT", seconds)


def commits(kafka, replica, topic, count):
    """Its metrics would miss a commit that landed after the session was given up."""
    replica.wait_for(lambda: sum(kafka.committed(f"firstcopy-{topic}", topic).values()) >= count)


@pytest.mark.parametrize(
    ("kind", "method", "fault", "step", "why"),
    [
        (Consumer, "consume", "deliver nothing", "read", "for a batch of input"),
        (Consumer, "consume", "hang", "read", "for a batch of input"),
        (Producer, "begin_transaction", "hang", "commit", "for a commit"),
        (Producer, "commit_transaction", "reject", "commit", "the broker's policy says no"),
    ],
)
def test_an_owner_that_commits_nothing_yields_and_says_why(
    kafka, start, sabotage, hang, monkeypatch, caplog, kind, method, fault, step, why
):
    faults = {"deliver nothing": deliver_nothing, "hang": hang, "reject": reject}
    armed = sabotage(kind, method, faults[fault])
    topic = kafka.topic(2)
    kafka.produce(topic, feed(10))
    owner = start(topic, kafka_option=FAULTY).judges(10)
    standby = start(topic, disk="b").becomes("standby")
    lose_patience_soon(monkeypatch)
    armed.set()
    time.sleep(0.1)  # for a call that had begun
    kafka.produce(topic, feed(10, first=10))
    owner.wait_for(lambda: owner.metric("stalls_total", step=step))
    commits(kafka, standby, topic, 20)
    armed.clear()

    assert any("stalled" in line and why in line for line in caplog.messages)
    standby.stop()
    kafka.produce(topic, feed(10, first=20))
    commits(kafka, owner, topic, 30)  # with new clients, while an old one's call may still hang
    assert_exactly_once(kafka, topic)


def test_an_owner_whose_disk_hangs_is_not_ready_and_is_replaced(kafka, start, monkeypatch):
    topic = kafka.topic()
    kafka.produce(topic, feed(10))
    owner = start(topic).judges(10)
    standby = start(topic, disk="b").becomes("standby")
    judge, disk_answers = Engine.judge, threading.Event()

    def hangs_once(*arguments):
        monkeypatch.setattr(Engine, "judge", judge)
        disk_answers.wait(120)
        return judge(*arguments)

    monkeypatch.setattr(Engine, "judge", hangs_once)
    lose_patience_soon(monkeypatch)
    kafka.produce(topic, feed(10, first=10))
    commits(kafka, standby, topic, 20)

    assert (owner.metrics.role, owner.metrics.ready) == ("stalled", False)
    disk_answers.set()
    owner.becomes("standby")
    assert_exactly_once(kafka, topic)


def test_a_producer_that_is_replaced_before_each_batch_is_a_stall(kafka, start, monkeypatch):
    monkeypatch.setattr(transaction, "SLOW_COMMIT", 0)
    replica = start(kafka.topic())

    replica.wait_for(lambda: replica.metric("stalls_total"))


def test_nothing_to_read_is_no_stall(kafka, start, monkeypatch):
    topic = kafka.topic(2)
    kafka.produce(topic, feed(10))
    replica = start(topic).judges(10)
    producer = kafka.producer({"transactional.id": unique()})
    producer.init_transactions()
    for ending in (producer.abort_transaction, producer.flush):  # the second is left open
        producer.begin_transaction()
        producer.produce(topic, b"unfinished", partition=0)
        producer.flush()
        ending()
    lose_patience_soon(monkeypatch)
    time.sleep(5)

    assert (replica.metric("stalls_total"), replica.metric("takeovers_total")) == (0, 1)


def test_work_that_outlasts_the_patience_is_given_longer(kafka, start, monkeypatch):
    topic = kafka.topic()
    kafka.produce(topic, [story(0)])
    replica = start(topic).judges(1)
    sign = Engine.sign
    monkeypatch.setattr(Engine, "sign", lambda *both: time.sleep(2) or sign(*both))
    lose_patience_soon(monkeypatch, 1.5)
    for number in (1, 2, 3):
        kafka.produce(topic, [story(number)])
        commits(kafka, replica, topic, number + 1)

    assert 1 <= replica.metric("stalls_total", step="read") <= 2
    assert_exactly_once(kafka, topic)


def test_a_client_that_never_joins_the_election_is_replaced(kafka, start, monkeypatch):
    class DeafOnce(Consumer):
        def subscribe(self, *_):
            monkeypatch.setattr(clients, "Consumer", Consumer)

    monkeypatch.setattr(clients, "Consumer", DeafOnce)
    monkeypatch.setattr(f"{Election.__module__}.DEADLINE", 3.0)

    start(kafka.topic()).becomes("owner")


def test_batches_shrink_to_fit_a_quota_and_grow_again(kafka, start, monkeypatch, caplog):
    limits, committed = [], batch_sizer.BatchSizer.committed

    def noted(self, *arguments):
        committed(self, *arguments)
        limits.append(self.limit)

    monkeypatch.setattr(batch_sizer.BatchSizer, "committed", noted)
    topic, client = kafka.topic(), unique()
    kafka.produce(topic, [story(number, words=400) for number in range(5000)])  # 20 MB
    kafka.set_quota(client, producer_byte_rate=256 * 1024)
    replica = start(topic, memory="2GiB", kafka_option={"client.id": client})
    replica.wait_for(lambda: limits and limits[-1] < max(limits), "a smaller batch")
    throttled_limit = limits[-1]
    kafka.set_quota(client, producer_byte_rate=None)
    replica.judges(5000)
    for first in (5000, 10_000, 15_000):  # the throttled commits weigh on the pace for a while
        if limits[-1] <= 2 * throttled_limit:
            kafka.produce(topic, [story(n, words=400) for n in range(first, first + 5000)])
            replica.judges(first + 5000)

    assert limits[-1] > 2 * throttled_limit
    assert replica.metric("transactions_total", result="failed") == 0
    assert replica.metric("throttled_seconds_total") > 1
    assert "throttles this client" in caplog.text
    assert_exactly_once(kafka, topic)
