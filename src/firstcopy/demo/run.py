"""Produce the feed, run the service until it has judged all of it, and read the outputs."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from threading import Event

from confluent_kafka import KafkaError, KafkaException

from firstcopy.demo import FEED
from firstcopy.demo.stage import Stage
from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Record
from firstcopy.kafka.clients import DEADLINE
from firstcopy.kafka.service import Service
from firstcopy.kafka.topics import prepare_topics
from firstcopy.lineage.tail import Tail

PATIENCE_SECONDS = 120


def run_feed(stage: Stage) -> list[Record]:
    """The records of clean and duplicates, as a consumer of them would get them."""
    stories = FEED.read_bytes().splitlines()
    try:
        _produce(stage, stories)
        # The service would make them itself, but our reader needs them from the start.
        topics = prepare_topics(stage.cluster(stage.clients), stage.settings)
        outputs = [topics.clean, topics.duplicates]
        starts = {f"{topic.name}:{n}": 0 for topic in outputs for n in range(topic.partitions)}
        stopping = Event()
        with (
            ThreadPoolExecutor(1) as thread,
            closing(Tail(stage.clients.consumer_config())) as tail,
        ):
            service = thread.submit(Service(stage.settings, stopping, cluster=stage.cluster).run)
            try:
                tail.assign(starts)
                return _read(tail, len(stories), service)
            finally:
                stopping.set()
    except KafkaException as error:
        raise stage.clients.explain(error) from None


def _produce(stage: Stage, stories: list[bytes]) -> None:
    """To one partition, so that they are judged in the order of the file."""
    producer = stage.clients.producer({"allow.auto.create.topics": stage.makes_topics_itself})
    results: list[KafkaError | None] = []
    for story in stories:
        producer.produce(
            stage.settings.input[0],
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
