"""Reads a shard's input, from where its group left off."""

import logging
import time
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from confluent_kafka import (
    OFFSET_BEGINNING,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from firstcopy.events.model import Record
from firstcopy.kafka.changelog import Offsets
from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.errors import RefusalError
from firstcopy.kafka.layout import Layout, is_our_note
from firstcopy.kafka.records import as_records, partition_name, partition_of
from firstcopy.kafka.shards import shard_of_partition
from firstcopy.kafka.topics import Topics
from firstcopy.settings.service import ServiceSettings
from firstcopy.store.sizing import Budget

log = logging.getLogger(__name__)

BATCH_RECORDS = 4000
GATHER = 0.04  # seconds that a batch at least waits to fill, since each commit has its cost
IDLE_AFTER = 300.0  # seconds of silence after which a partition no longer holds expiry back


class Source:
    """Not safe for two threads at once."""

    def __init__(self, clients: Clients, settings: ServiceSettings, topics: Topics) -> None:
        self._clients = clients
        self._group = settings.shard_group
        self._permission = f"Read on topic {', '.join(settings.input)}"
        self._partitions = {
            partition_name(topic.name, number): TopicPartition(topic.name, number)
            for topic in topics.inputs
            for number in range(topic.partitions)
            if not settings.partitioned_by_scope
            or shard_of_partition(number, settings.shards) == settings.shard_index
        }
        self._consumer = clients.consumer()
        self._heard_at: dict[str, float] = {}
        self._batch_bytes = Budget.of(settings.memory).batch_bytes
        self._records_a_call = 1
        self._held: list[Record] = []
        self.offsets: Offsets = {}

    def close(self) -> None:
        self._consumer.close()

    def resume_at(self, layout: Layout, recorded: Offsets) -> Offsets:
        """Where the last owner stopped. Ask only once it is fenced and the changelog is applied.

        The group's offsets win, so that an operator can rewind. The changelog's stand in where
        Kafka has expired them.
        """
        with self._clients.needing(f"Read on group {self._group}"):
            answers = self._consumer.committed(list(self._partitions.values()), DEADLINE)
            committed = self._offsets(answers)
        notes = {at.metadata for at in answers if is_our_note(at.metadata)}
        if notes and (notes != {layout.note} or not recorded):
            raise RefusalError(
                f"topic {layout.changelog} was deleted or emptied, and with it what group "
                f"{self._group} had kept: copies of that would pass as new. Reset the group's "
                "offsets, --to-earliest to publish everything again or --to-current to go on "
                "with an empty index."
            )
        known = self.earliest() | recorded | committed
        return {name: known[name] for name in self._partitions}

    def start(self, offsets: Offsets) -> int:
        """Begin to read. Returns how many of the offsets to be read retention has deleted."""
        earliest = self.earliest()
        self.offsets = {name: max(offset, earliest[name]) for name, offset in offsets.items()}
        for name, offset in offsets.items():
            if offset < earliest[name]:
                log.error(
                    "lost offsets %d to %d of %s: they were deleted before they were read",
                    *(offset, earliest[name] - 1, name),
                )
        self._heard_at = {name: time.monotonic() for name in offsets if self.offsets[name]}
        self._consumer.assign(as_partitions(self.offsets))
        return sum(self.offsets.values()) - sum(offsets.values())

    def poll(self, awaited: Callable[[], bool], limit: int | None = None) -> list[Record]:
        """A full batch, or what has arrived once it is awaited. `offsets` then lie just past it.

        So batches grow when commits are slow, and a record never queues behind a half-empty one.
        """
        messages = [] if self._held else self._gather(awaited)
        with self._clients.needing(self._permission):
            for error in filter(Message.error, messages):
                self._fail(error)
        records = self._held or as_records(messages)
        sizes = list(accumulate(len(r.value or b"") + len(r.key or b"") for r in records))
        count = len(records) if limit is None else max(1, bisect_right(sizes, limit))
        records, self._held = records[:count], records[count:]
        read = {record.partition: record.offset + 1 for record in records}
        # Unlike the records, the position passes commit markers and aborted transactions.
        passed = self._offsets(self._consumer.position(list(self._partitions.values())))
        passed |= {record.partition: record.offset for record in reversed(self._held)}
        self.offsets = {
            name: max(offset, read.get(name, 0), passed.get(name, 0))
            for name, offset in self.offsets.items()
        }
        return records

    def ends(self) -> Offsets:
        """The end of each partition that has been fetched from, as of that fetch."""
        watermarks = self._consumer.get_watermark_offsets
        ends = {name: watermarks(at, cached=True)[1] for name, at in self._partitions.items()}
        return {name: end for name, end in ends.items() if end >= 0}

    def not_idle(self, ends: Offsets, heard: set[str]) -> list[str]:
        """`heard` are the partitions that have just brought an event for this shard to compare."""
        self._heard_at |= dict.fromkeys(heard, time.monotonic())
        long_ago = time.monotonic() - IDLE_AFTER
        return [
            name
            for name, offset in self.offsets.items()
            if name not in ends
            or offset < ends[name]
            or self._heard_at.get(name, long_ago) > long_ago
        ]

    def _gather(self, awaited: Callable[[], bool]) -> list[Message]:
        messages: list[Message] = []
        size = 0
        deadline = time.monotonic() + GATHER
        while len(messages) < BATCH_RECORDS and size < self._batch_bytes:
            wanted = min(self._records_a_call, BATCH_RECORDS - len(messages))
            some = self._consumer.consume(wanted, GATHER / 4)
            messages += some
            size += sum(map(len, some))
            if messages:
                # The client counts records, not bytes: ask for a quarter of a batch at a time.
                quarter = self._batch_bytes // 4
                self._records_a_call = min(1000, 1 + quarter * len(messages) // (size + 1))
            if len(some) < wanted and time.monotonic() > deadline and awaited():
                break
        return messages

    def _fail(self, message: Message) -> None:
        error = message.error()
        assert error is not None
        if error.code() in (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION):
            name = partition_name(message.topic(), message.partition())
            _, end = self._consumer.get_watermark_offsets(self._partitions[name], DEADLINE)
            if self.offsets[name] > end:
                raise RefusalError(
                    f"group {self._group} is at offset {self.offsets[name]} of {name}, which ends "
                    f"at {end}: it was truncated or made again. Reset the group's offsets."
                )
        raise KafkaException(error)  # `start` will say what retention took

    def earliest(self) -> Offsets:
        asked = as_partitions(dict.fromkeys(self._partitions, OFFSET_BEGINNING))
        with self._clients.needing(self._permission):
            answers = self._offsets(self._consumer.offsets_for_times(asked, DEADLINE))
        return dict.fromkeys(self._partitions, 0) | answers

    def _offsets(self, answers: list[TopicPartition]) -> Offsets:
        for at in answers:
            if at.error:
                raise KafkaException(at.error)
        return {
            partition_name(at.topic, at.partition): at.offset for at in answers if at.offset >= 0
        }


def as_partitions(offsets: Offsets, note: str = "") -> list[TopicPartition]:
    return [TopicPartition(*partition_of(name), offset, note) for name, offset in offsets.items()]
