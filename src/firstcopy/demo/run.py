"""Produce the feed, run the service until it has judged all of it, and read the outputs."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

from confluent_kafka import KafkaException

from firstcopy.demo import FEED
from firstcopy.demo.cluster import DemoCluster
from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Record
from firstcopy.kafka.clients import send
from firstcopy.kafka.service import Service
from firstcopy.kafka.tail import Tail
from firstcopy.kafka.topic import partitions_of
from firstcopy.kafka.topics import prepare_topics

TIMEOUT_SECONDS = 120


@contextmanager
def running_on_feed(cluster: DemoCluster) -> Iterator[list[Record]]:
    """Gives the records of clean and duplicates. The service runs on until the block ends."""
    stories = FEED.read_bytes().splitlines()
    try:
        producer = cluster.clients.producer(
            {"allow.auto.create.topics": cluster.makes_topics_itself}
        )
        send(producer, ((cluster.settings.input[0], story) for story in stories))
        # The service would make them itself, but our reader needs them from the start.
        topics = prepare_topics(cluster.admin(cluster.clients), cluster.settings)
        starts = dict.fromkeys(partitions_of(topics.clean, topics.duplicates), 0)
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


def _read(tail: Tail, count: int, service: Future[None]) -> list[Record]:
    records: list[Record] = []
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while len(records) < count:
        if service.done():
            service.result()
        if time.monotonic() > deadline:
            raise FirstcopyError(
                f"only {len(records)} of {count} stories were judged in {TIMEOUT_SECONDS} s. "
                "The cluster must allow transactions; a single broker needs "
                "transaction.state.log.replication.factor=1 and transaction.state.log.min.isr=1."
            )
        records += tail.take(0.1)
    return records
