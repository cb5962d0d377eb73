"""Reads a shard's input, from where its group left off, with the partitions merged by time."""

import logging
import time
from collections.abc import Callable
from itertools import filterfalse

from confluent_kafka import (
    OFFSET_BEGINNING,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from firstcopy.events.columnar import Records
from firstcopy.events.parsed import Parsed
from firstcopy.kafka.changelog import Offsets
from firstcopy.kafka.clients import DEADLINE, Clients, small_fetches
from firstcopy.kafka.errors import RefusalError
from firstcopy.kafka.layout import ShardLayout, is_our_metadata
from firstcopy.kafka.merge import PartitionMerge
from firstcopy.kafka.records import as_records, partition_name, partition_of
from firstcopy.kafka.shards import readers_of
from firstcopy.kafka.topics import Topics
from firstcopy.settings.service import ServiceSettings
from firstcopy.store.sizing import Budget

log = logging.getLogger(__name__)

BATCH_RECORDS = 4000
MOST_HELD = 128 * 2**20  # bytes of records that wait in the merge
GATHER = 0.04  # seconds that a batch at least waits to fill, since each commit has its cost
LATE_PARTITION_WAIT = (
    5.0  # seconds that the others wait for a partition whose unread records do not come
)
IDLE_AFTER = 300.0  # seconds of silence after which a partition no longer holds expiry back


class Source:
    """Not safe for two threads at once."""

    def __init__(self, clients: Clients, settings: ServiceSettings, topics: Topics) -> None:
        self._clients = clients
        self._group = settings.shard_group
        self._permission = f"Read on topic {', '.join(settings.input)}"
        self._partitions = {
            name: TopicPartition(topic.name, number)
            for topic in topics.inputs
            for number in range(topic.partitions)
            if settings.shard_index
            in readers_of(name := partition_name(topic.name, number), settings)
        }
        pinned = small_fetches(clients.consumer_config()) | {"enable.partition.eof": True}
        self._consumer = clients.consumer(pinned)
        self._merge = PartitionMerge(self._partitions, room=min(settings.memory // 32, MOST_HELD))
        self._fetched: Offsets = {}  # what is before these is in the merge, or has been returned
        self._exhausted: Offsets = {}  # where each last had nothing more that is committed
        self._stale_positions: set[str] = set()  # the client's position may be from before a pause
        self._waited = 0.0  # seconds spent with nothing to consume
        self._moved_at = dict.fromkeys(self._partitions, 0.0)  # by that clock
        self._active_at: dict[str, float] = {}
        self._batch_bytes = Budget.of(settings.memory).batch_bytes
        self._records_a_call = 1
        self.offsets: Offsets = {}

    def close(self) -> None:
        self._consumer.close()

    def resume_at(self, layout: ShardLayout, recorded: Offsets) -> Offsets:
        """Where the last owner stopped. Ask only once it is fenced and the changelog is applied.

        The group's offsets win, so that an operator can rewind. The changelog's stand in where
        Kafka has expired them.
        """
        with self._clients.needing(f"Read on group {self._group}"):
            answers = self._consumer.committed(list(self._partitions.values()), DEADLINE)
            committed = self._offsets(answers)
        found_metadata = {at.metadata for at in answers if is_our_metadata(at.metadata)}
        if found_metadata and (found_metadata != {layout.metadata} or not recorded):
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
        self._active_at = {name: time.monotonic() for name in offsets if self.offsets[name]}
        self._fetched = dict(self.offsets)
        self._consumer.incremental_assign(as_partitions(self.offsets))
        return sum(self.offsets.values()) - sum(offsets.values())

    def poll(
        self,
        awaited: Callable[[], bool],
        parse: Callable[[Records], Parsed],
        limit: int | None = None,
    ) -> Parsed:
        """A full batch, or what is due once it is awaited. `offsets` then lie just past it.

        So batches grow when commits are slow, and a record never queues behind a half-empty one.
        A batch has at most `limit` bytes, or one record. `parse` gives the times to merge by.
        """
        size = self._batch_bytes if limit is None else min(limit, self._batch_bytes)
        deadline = time.monotonic() + GATHER
        ends, timed_out = self.ends(), False
        while True:
            self._pause_partitions()
            self._resume_partitions(ends)
            due = self._merge.due(self._unread(ends))
            batch = self._merge.fitting(due[:BATCH_RECORDS], size)
            if timed_out or len(batch) < len(due):
                break
            ends = self.ends()  # before consuming, so a live stream is not found to be behind them
            messages, timed_out = self._gather(lambda: time.monotonic() > deadline and awaited())
            self._receive(messages, parse)
        taken = self._merge.take(batch)
        self.offsets = self._fetched | self._merge.heads()
        return taken

    def ends(self) -> Offsets:
        """The end of each partition that has been fetched from, as of that fetch."""
        watermarks = self._consumer.get_watermark_offsets
        ends = {name: watermarks(at, cached=True)[1] for name, at in self._partitions.items()}
        return {name: end for name, end in ends.items() if end >= 0}

    def not_idle(self, ends: Offsets, active: set[str]) -> list[str]:
        """`active` are the partitions that have just brought an event for this shard to compare."""
        self._active_at |= dict.fromkeys(active, time.monotonic())
        long_ago = time.monotonic() - IDLE_AFTER
        return [
            name
            for name, offset in self.offsets.items()
            if name not in ends
            or offset < ends[name]
            or self._active_at.get(name, long_ago) > long_ago
        ]

    def _unread(self, ends: Offsets) -> list[str]:
        """The partitions that may have records for us now, and have not been slow to give them."""
        return [
            name
            for name, offset in self._fetched.items()
            if offset < ends.get(name, offset + 1)
            and offset != self._exhausted.get(name)
            and self._waited - self._moved_at[name] < LATE_PARTITION_WAIT
        ]

    def _pause_partitions(self) -> None:
        if dropped := self._merge.make_room():
            assigned = self._consumer.assignment()
            self._consumer.incremental_unassign(
                [at for at in assigned if partition_name(at.topic, at.partition) in dropped]
            )
            self._fetched |= dropped
            self._stale_positions.update(dropped)

    def _resume_partitions(self, ends: Offsets) -> None:
        if names := self._merge.resume(self._unread(ends)):
            self._consumer.incremental_assign(as_partitions({n: self._fetched[n] for n in names}))
            self._moved_at |= dict.fromkeys(names, self._waited)

    def _gather(self, time_is_up: Callable[[], bool]) -> tuple[list[Message], bool]:
        """About a batch of messages, and whether it is less because the time was up."""
        messages: list[Message] = []
        size = 0
        while len(messages) < BATCH_RECORDS and size < self._batch_bytes:
            wanted, began = self._records_a_call, time.monotonic()
            some = self._consumer.consume(wanted, GATHER / 4)
            messages += some
            if some_size := sum(map(len, some)):
                size += some_size
                # The client counts records, not bytes: ask for a quarter of a batch at a time.
                quarter = self._batch_bytes // 4
                self._records_a_call = min(1000, 1 + quarter * len(some) // some_size)
            elif len(some) == wanted:
                self._records_a_call = min(1000, 2 * wanted)
            if len(some) < wanted:
                self._waited += min(time.monotonic() - began, GATHER / 4)
                if time_is_up():
                    return messages, True
        return messages, False

    def _receive(self, messages: list[Message], parse: Callable[[Records], Parsed]) -> None:
        reached: Offsets = {}
        if errors := list(filter(Message.error, messages)):
            messages = list(filterfalse(Message.error, messages))
            reached = dict(map(self._end_or_failure, errors))
            self._exhausted |= reached
        if messages:
            records = as_records(messages)
            self._merge.add(parse(records), time.time_ns() // 10**6)
            lasts = dict(zip(records.partitions, records.offsets, strict=True))
            self._advance({name: offset + 1 for name, offset in lasts.items()})
        self._advance(reached)
        # Unlike the records, the position passes commit markers and aborted transactions.
        current = [at for name, at in self._partitions.items() if name not in self._stale_positions]
        self._advance(self._offsets(self._consumer.position(current)))

    def _advance(self, offsets: Offsets) -> None:
        self._stale_positions.difference_update(offsets)
        for name, offset in offsets.items():
            if offset > self._fetched[name]:
                self._fetched[name], self._moved_at[name] = offset, self._waited

    def _end_or_failure(self, message: Message) -> tuple[str, int]:
        error = message.error()
        assert error is not None
        name = partition_name(message.topic(), message.partition())
        if error.code() == KafkaError._PARTITION_EOF:
            return name, message.offset() or 0
        with self._clients.needing(self._permission):
            if error.code() in (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION):
                _, end = self._consumer.get_watermark_offsets(self._partitions[name], DEADLINE)
                if self.offsets[name] > end:
                    raise RefusalError(
                        f"group {self._group} is at offset {self.offsets[name]} of {name}, which "
                        f"ends at {end}: it was truncated or made again. Reset the group's offsets."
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


def as_partitions(offsets: Offsets, metadata: str = "") -> list[TopicPartition]:
    return [
        TopicPartition(*partition_of(name), offset, metadata) for name, offset in offsets.items()
    ]
