"""Produce the feed, run the service until it has judged all of it, and read the outputs."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

from confluent_kafka import KafkaError, KafkaException

from firstcopy.demo import FEED
from firstcopy.demo.cluster import DemoCluster
from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Record
from firstcopy.kafka.clients import DEADLINE
from firstcopy.kafka.service import Service
from firstcopy.kafka.tail import Tail
from firstcopy.kafka.topics import prepare_topics

PATIENCE_SECONDS = 120


@contextmanager
def running_on_feed(cluster: DemoCluster) -> Iterator[list[Record]]:
    """Gives the records of clean and duplicates. The service runs on until the block ends."""
    stories = FEED.read_bytes().splitlines()
    try:
        _produce(cluster, stories)
        # The service would make them itself, but our reader needs them from the start.
        topics = prepare_topics(cluster.admin(cluster.clients), cluster.settings)
        outputs = [topics.clean, topics.duplicates]
        starts = {f"{topic.name}:{n}": 0 for topic in outputs for n in range(topic.partitions)}
        stopping = Event()
        with (
            ThreadPoolExecutor(1) as thread,
            closing(Tail(cluster.clients.consumer_config())) as tail,
        ):
            service = thread.submit(Service(cluster.settings, stopping, cluster=cluster.admin).run)
            try:
                tail.assign(starts)
                yield _read(tail, len(stories), service)
            finally:
                stopping.set()
    except KafkaException as error:
        raise cluster.clients.explain(error) from None


def _produce(cluster: DemoCluster, stories: list[bytes]) -> None:
    """To one partition, so that they are judged in the order of the file."""
    producer = cluster.clients.producer({"allow.auto.create.topics": cluster.makes_topics_itself})
    results: list[KafkaError | None] = []
    for story in stories:
        producer.produce(
            cluster.settings.input[0],
            story,
            partition=0,
            on_delivery=lambda error, _: results.append(error),
        )
    if producer.flush(3 * DEADLINE):
        results.append(KafkaError(KafkaError._TIMED_OUT))
    if error := next(filter(None, results), None):
        raise KafkaException(error)


def _read(tail: Tail, count: int, service: Future[None]) -> list[Record]:
    records: list[Record] = []
    deadline = time.monotonic() + PATIENCE_SECONDS
    while len(records) < count:
        if service.done():
            service.result()
        if time.monotonic() > deadline:
            raise FirstcopyError(
                f"only {len(records)} of {count} stories were judged in {PATIENCE_SECONDS} s. "
                "The cluster must allow transactions; a single broker needs "
                "transaction.state.log.replication.factor=1 and transaction.state.log.min.isr=1."
            )
        records += tail.take(0.1)
    return records
