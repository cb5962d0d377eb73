"""Replicas that stop, die, freeze and lose their broker."""

import shutil
import threading
import time
from contextlib import contextmanager

import pytest
from confluent_kafka import KafkaError, KafkaException, Producer

from firstcopy.kafka import clients, watchdog
from firstcopy.kafka.transaction import Transactions
from tests.kafka.stories import assert_exactly_once, feed, story
from tests.support.broker import CRASH_SAFE_VERSION, Broker
from tests.support.cluster import Message
from tests.support.processes import free_port
from tests.support.proxy import Proxy


@contextmanager
def steady_feed(kafka, topic):
    done = threading.Event()

    def write():
        first = 0
        while not done.wait(0.1):
            kafka.produce(topic, feed(30, first=first, seed=first))
            first += 100

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


def has_judged(service, count=1):
    service.wait_for(lambda: service.metric("firstcopy_events_total") >= count, "verdicts")
    return service


def test_kill_9_in_mid_stream_with_the_disk_kept_and_then_lost(kafka, run_service):
    topic = kafka.topic(6)
    with steady_feed(kafka, topic):
        service = has_judged(run_service(kafka, "--input", topic), 100)
        service.kill()
        has_judged(service.start(), 100).kill()
        shutil.rmtree(service.state_dir)
        has_judged(service.start(), 100)

    assert_exactly_once(kafka, topic)
    assert service.stop() == 0


def test_a_frozen_owner_is_replaced_and_commits_nothing_stale(kafka, run_service, start):
    topic = kafka.topic(3)
    with steady_feed(kafka, topic):
        frozen = has_judged(run_service(kafka, "--input", topic))
        standby = start(topic).becomes("standby")
        frozen.freeze()
        standby.judges(100)
        frozen.thaw()
        frozen.wait_for(lambda: frozen.metric("firstcopy_role", role="standby"))
        before = frozen.metric("firstcopy_events_total")
        standby.stop()
        has_judged(frozen, before + 100)

    assert_exactly_once(kafka, topic)


def test_a_fenced_owner_that_still_holds_the_election_recovers(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [story(1)])
    replica = start(topic).judges(1)
    kafka.producer({"transactional.id": f"firstcopy-{topic}"}).init_transactions()
    kafka.produce(topic, [story(2), story(1, edit=1)])
    replica.judges(3)

    assert replica.metric("transactions_total", result="fenced") == 1
    assert_exactly_once(kafka, topic)


@pytest.mark.parametrize("committed", [False, True], ids=["before", "after"])
def test_a_commit_of_unknown_outcome_neither_doubles_nor_matches_itself(
    kafka, start, monkeypatch, committed
):
    commit = Transactions.commit

    def times_out_once(transactions, *arguments):
        monkeypatch.setattr(Transactions, "commit", commit)
        if committed:
            commit(transactions, *arguments)
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))

    monkeypatch.setattr(Transactions, "commit", times_out_once)
    topic = kafka.topic()
    kafka.produce(topic, feed(50))
    replica = start(topic)
    replica.wait_for(lambda: replica.metric("takeovers_total") == 2)
    kafka.produce(topic, [story(number, edit=999) for number in range(20)])

    assert_exactly_once(kafka, topic)


@pytest.mark.parametrize("call", ["send_offsets_to_transaction", "commit_transaction"])
def test_a_call_that_ignores_its_timeout_is_left_behind(kafka, start, monkeypatch, call):
    may_hang, hang_ends = threading.Semaphore(0), threading.Event()

    def hanging(producer, *arguments):
        if may_hang.acquire(blocking=False):
            hang_ends.wait()
        getattr(Producer, call)(producer, *arguments)

    monkeypatch.setattr(clients, "Producer", type("Hanging", (Producer,), {call: hanging}))
    topic = kafka.topic()
    replica = start(topic).becomes("owner")
    monkeypatch.setattr(watchdog, "STEP_TIMEOUT", 3.0)
    may_hang.release()
    kafka.produce(topic, feed(20))
    replica.wait_for(lambda: kafka.committed(f"firstcopy-{topic}", topic) == {0: 20})
    hang_ends.set()
    kafka.produce(topic, [story(1, edit=999)])

    assert_exactly_once(kafka, topic)
    assert replica.metric("transactions_total", result="failed") >= 1


def test_the_owner_keeps_working_while_standbys_come_and_go(kafka, start):
    topic = kafka.topic(3)
    with steady_feed(kafka, topic):
        owner = start(topic).judges(1)
        for disk in "bcb":
            standby = start(topic, disk=disk).becomes("standby")
            time.sleep(1.5)  # for the group to rebalance
            owner.judges(owner.metric("events_total") + 30)
            standby.stop()

    assert_exactly_once(kafka, topic)
    assert owner.metric("takeovers_total") == 1
    assert owner.metric("transactions_total", result="failed") == 0


def test_a_shard_replaces_its_producer_and_goes_on_after_each_cut(start, tmp_path, caplog):
    caplog.set_level("INFO", "firstcopy")
    port, target = free_port(), free_port()
    listeners = {"VIA": ("PLAINTEXT", target, port)}
    with Broker(tmp_path / "broker", listeners=listeners) as broker, Proxy(port, target) as proxy:
        topic = broker.topic(2)
        sharding = {"scope": "@key", "shards": 2, "shard": 0, "partitioned_by_scope": True}
        replica = start(topic, bootstrap_servers=proxy.address, **sharding)
        for number in range(4):
            broker.produce(topic, [Message(story(1, edit=number), "scope", partition=0)])
            replica.judges(number + 1)
            proxy.cut()

        assert_exactly_once(broker, topic)
        replica.stop()
    assert "a connection was lost" in caplog.text


def test_it_resumes_after_a_long_outage_and_after_its_transactional_id_expired(start, tmp_path):
    forgetful = {
        "transactional.id.expiration.ms": 1000,
        "transaction.remove.expired.transaction.cleanup.interval.ms": 200,
    }
    with Broker(tmp_path / "broker", forgetful, version=CRASH_SAFE_VERSION) as broker:
        topic = broker.topic(2)
        broker.produce(topic, map(story, range(10)))
        address = {"bootstrap_servers": broker.bootstrap_servers}
        replica = start(topic, kafka_option={"transaction.timeout.ms": "5000"}, **address)
        replica.judges(10)
        time.sleep(2.5)
        broker.produce(topic, [story(1, edit=1), story(10)])
        replica.judges(12)

        broker.kill()
        replica.wait_for(lambda: replica.metrics.role != "owner")
        broker.start()
        broker.produce(topic, [story(2, edit=1), story(10, edit=1)])
        assert_exactly_once(broker, topic)
        replica.stop()
