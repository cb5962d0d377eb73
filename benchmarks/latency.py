"""How long an event and an upload-time check take, at 1,000 events a second."""

import http.client
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from confluent_kafka import TopicPartition

from benchmarks.measure import table
from benchmarks.service import broker_in, lines_of, running
from tests.support.processes import free_port

RATE, SECONDS, CHECKS_A_SECOND = 1000, 120, 20
BACKLOG = 300_000  # so that look-ups reach the disk, and a run is written along the way
PARTITIONS = 6


def latency(plan, scratch):
    """From the call that produces an event until a `read_committed` consumer has its output."""
    backlog, count = plan.count(BACKLOG), plan.count(RATE * SECONDS)
    lines = list(lines_of(plan.feed().path, backlog + count))
    port, token, done = free_port(), secrets.token_hex(), threading.Event()
    options, env = ["--check-listen", f"127.0.0.1:{port}"], {"FIRSTCOPY_CHECK_TOKEN": token}
    with broker_in(scratch) as broker:
        topic = broker.topic(PARTITIONS)
        broker.produce(topic, lines[:backlog])
        with (
            running(scratch, broker, topic, *options, env=env) as service,
            ThreadPoolExecutor() as pool,
        ):
            service.wait_for(lambda: service.metric("firstcopy_events_total") == backlog)
            consumer = _at_the_end(broker, [f"{topic}.clean", f"{topic}.duplicates"])
            checks = pool.submit(_check, port, token, lines[:: backlog // 1000 + 1], done)
            sending = pool.submit(_send, broker.producer({"linger.ms": 0}), topic, lines[backlog:])
            try:
                events = _receive(consumer, count)
            finally:
                done.set()
            sending.result()
    rows = [
        [
            name,
            f"{len(seconds):,}",
            *(f"{1000 * s:.0f}" for s in np.percentile(seconds, [50, 99, 100])),
        ]
        for name, seconds in {
            "input to output": events,
            "`POST /v1/check`": checks.result(),
        }.items()
    ]
    table(
        f"Latency at {RATE:,} events a second",
        ["", "count", "p50, ms", "p99, ms", "most, ms"],
        rows,
    )


def _at_the_end(broker, topics):
    consumer = broker.consumer()
    consumer.assign(
        [TopicPartition(t, *end) for t in topics for end in broker.end_offsets(t).items()]
    )
    consumer.poll(1)
    return consumer


def _send(producer, topic, lines):
    producer.list_topics(topic)
    started = time.time()
    for number, line in enumerate(lines):
        # Stamped with when it was due, so that a stall here cannot hide one there.
        due = started + number / RATE
        time.sleep(max(0, due - time.time()))
        producer.produce(topic, line, partition=number % PARTITIONS, timestamp=int(due * 1000))
        producer.poll(0)
    producer.flush()


def _receive(consumer, count):
    delays, deadline = [], time.time() + count / RATE + 60
    while len(delays) < count:
        assert time.time() < deadline, f"only {len(delays)} of {count} events came out"
        if record := consumer.poll(0.1):
            delays.append(time.time() - record.timestamp()[1] / 1000)
    consumer.close()
    return delays


def _check(port, token, lines, done):
    connection, delays = http.client.HTTPConnection("127.0.0.1", port, timeout=30), []
    while not done.wait(1 / CHECKS_A_SECOND):
        started = time.perf_counter()
        line = lines[len(delays) % len(lines)]
        connection.request("POST", "/v1/check", line, {"Authorization": f"Bearer {token}"})
        answer = connection.getresponse()
        assert (answer.read(), answer.status)[1] == 200
        delays.append(time.perf_counter() - started)
    return delays
