"""Reading partitions from chosen offsets, without joining a group or committing anything."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from firstcopy.events.model import Record
from firstcopy.kafka.clients import DEADLINE, small_fetches
from firstcopy.kafka.records import as_records, partition_name, partition_of

Offsets = dict[str, int]  # by `Record.partition`

BATCH_RECORDS = 2000
BATCH_BYTES = 4 * 2**20
# Longer than an abandoned transaction stays open.
STALL_SECONDS = 90.0

_PINNED = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",  # retention may overtake a reader
    "isolation.level": "read_committed",
}


def locate(partition: str, offset: int = OFFSET_BEGINNING) -> TopicPartition:
    return TopicPartition(*partition_of(partition), offset)


def by_partition(found: list[TopicPartition]) -> Offsets:
    """Leaves out the partitions that have no offset."""
    for each in found:
        if each.error:
            raise KafkaException(each.error)
    return {f"{each.topic}:{each.partition}": each.offset for each in found if each.offset >= 0}


class Tail:
    """A consumer that knows how far it has read. Its methods raise KafkaException."""

    def __init__(self, config: Mapping[str, Any], isolation: str = "read_committed") -> None:
        pinned = _PINNED | small_fetches(config) | {"isolation.level": isolation}
        self._consumer = Consumer({**config, **pinned})
        self.positions: Offsets = {}

    def close(self) -> None:
        self._consumer.close()

    def partitions(self, topics: Collection[str]) -> list[str]:
        names = []
        for topic in topics:
            found = self._consumer.list_topics(topic, timeout=DEADLINE).topics[topic]
            if found.error:
                raise KafkaException(found.error)
            names += [f"{topic}:{number}" for number in sorted(found.partitions)]
        return names

    def starts(self, partitions: Collection[str], since: int = 0) -> Offsets:
        """With `since`, each partition's first record that is stamped then or later, or its end."""
        if since <= 0:
            return self._watermarks(partitions, OFFSET_BEGINNING)
        return self.ends(partitions) | self._watermarks(partitions, since)

    def ends(self, partitions: Collection[str]) -> Offsets:
        """Under `read_committed`, a partition ends at its first open transaction."""
        return self._watermarks(partitions, OFFSET_END)

    def _watermarks(self, partitions: Collection[str], which: int) -> Offsets:
        asked = [locate(partition, which) for partition in partitions]
        return by_partition(self._consumer.offsets_for_times(asked, DEADLINE)) if asked else {}

    def assign(self, starts: Offsets) -> None:
        self.positions = dict(starts)
        self._consumer.assign([locate(*start) for start in starts.items()])

    def pause(self, partitions: Collection[str]) -> None:
        self._consumer.pause([locate(partition) for partition in partitions])

    def take(self, timeout: float) -> list[Record]:
        """A batch of what has arrived, having waited up to `timeout` seconds for the first."""
        messages: list[Message] = []
        room = BATCH_BYTES
        while room > 0 and len(messages) < BATCH_RECORDS:
            message = self._consumer.poll(0 if messages else timeout)
            if message is None:
                break
            if error := message.error():
                if error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                partition = partition_name(message.topic(), message.partition())
                self._advance({partition: message.offset() or 0})
            else:
                messages.append(message)
                room -= len(message)
        if messages or timeout:
            # Transaction markers move the position too.
            self._advance(by_partition(self._consumer.position(self._consumer.assignment())))
        return list(as_records(messages))

    def _advance(self, offsets: Offsets) -> None:
        for partition, offset in offsets.items():
            self.positions[partition] = max(offset, self.positions[partition])

    def short_of(self, ends: Offsets) -> set[str]:
        """The assigned partitions that have not been read up to `ends`."""
        return {name for name, at in self.positions.items() if at < ends.get(name, 0)}


def scan(config: Mapping[str, Any], starts: Offsets, ends: Offsets) -> Iterator[list[Record]]:
    """Batches of the committed records from `starts` up to, but not including, `ends`."""
    unread = {name: start for name, start in starts.items() if start < ends.get(name, 0)}
    if not unread:
        return
    # Nothing new is waited for, and closing has to wait for the last fetch.
    with closing(Tail({**config, "fetch.wait.max.ms": 10})) as tail:
        tail.assign(unread)
        while reading := tail.short_of(ends):
            batch = _next_batch(tail, reading)
            tail.pause(reading - tail.short_of(ends))
            if wanted := [record for record in batch if record.offset < ends[record.partition]]:
                yield wanted


def _next_batch(tail: Tail, reading: set[str]) -> list[Record]:
    before, deadline = dict(tail.positions), time.monotonic() + STALL_SECONDS
    while not (batch := tail.take(0.02)) and tail.positions == before:
        if time.monotonic() > deadline:
            cause = f"{min(reading)} gave nothing for {STALL_SECONDS:.0f} s"
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, cause))
    return batch
