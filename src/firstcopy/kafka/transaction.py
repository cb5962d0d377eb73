"""The owner's producer: everything that it writes is in one of these transactions."""

import logging
import time
from collections.abc import Callable, Iterable
from threading import Thread
from typing import Any

from confluent_kafka import Message

from firstcopy.kafka.changelog import ChangelogEntry, Offsets, Position, Progress, split
from firstcopy.kafka.clients import DEADLINE, MIB, Clients
from firstcopy.kafka.errors import StaleStateError, timed_out
from firstcopy.kafka.layout import ShardLayout
from firstcopy.kafka.outputs import Output
from firstcopy.kafka.source import as_partitions
from firstcopy.kafka.topics import Topics
from firstcopy.kafka.watchdog import StallWatchdog
from firstcopy.store.delta import Delta

SYSLOG_INFO = 6
SLOW_COMMIT = 5.0  # seconds
LONGEST_CALL = 30.0  # within a commit. The watchdog gives up sooner, and knows what a quota excuses
RENEW_EVERY = 30.0  # Kafka expires each offset that is not committed again, at worst in a minute
FRAMING = 256  # bytes that a changelog record, or a batch of records, needs beyond its values


class _Connections:
    """Stands in for the producer's logger, since only the log tells of a lost connection."""

    def __init__(self, clients: Clients) -> None:
        self._clients = clients
        self.lost = False

    def log(self, level: int, form: str, *parts: object) -> None:
        self._clients.log(level, form, *parts)
        # Not a failure to connect: a broker that stays down would bar every new producer.
        # Nor a debug line, which also tells of the bootstrap connection being closed on purpose.
        self.lost |= level > logging.DEBUG and "in state UP" in form % parts


class Transactions:
    """After any exception from it, drop it: a commit that failed may yet have happened."""

    def __init__(
        self,
        clients: Clients,
        topics: Topics,
        layout: ShardLayout,
        group: str,
        group_metadata: Any,
        watchdog: StallWatchdog,
    ) -> None:
        self._watchdog = watchdog
        self._connections = _Connections(clients)
        limits = [topic.max_bytes for topic in topics.written]
        self._producer = clients.producer(
            {
                "transactional.id": group,
                "logger": self._connections,
                **({} if clients.debugging else {"log_level": SYSLOG_INFO}),
                "log.connection.close": True,
                "message.max.bytes": max(limits) + FRAMING,
                # A topic's limit applies to a whole batch of records.
                "batch.size": min(*limits, MIB) - FRAMING,
            }
        )
        self._clients = clients
        self._layout = layout
        self._group = group
        self._group_metadata = group_metadata
        self._part_size = min(topics.changelog.max_bytes, MIB) - FRAMING
        self._permissions = (
            f"Write on topics {', '.join(topic.name for topic in topics.written)}, "
            f"Read on group {group} and on topic {', '.join(layout.inputs)}"
        )
        self._sent: Offsets = {}  # to the group
        self._recorded: Offsets = {}  # in the changelog
        self._renewed_at = time.monotonic()
        self.offsets_left_out = False  # the last change left offsets out
        self._end = 0
        self._slow = False

    def must_be_replaced(self) -> bool:
        """Whether the producer must be replaced, although all that it was given is committed.

        librdkafka keeps its epoch between transactions (it lacks KIP-890), so a request to commit
        that was sent twice could end the next one halfway. It may also hang after a reconnection.
        """
        self._producer.poll(0)
        return self._slow or self._connections.lost

    def fence(self, applied: int) -> Position:
        """Shut the last owner out, settle its transaction, and commit a marker behind it all."""
        self._end = applied
        self._watchdog.begin("fence")
        with self._clients.needing(f"Write on transactional id {self._group}"):
            self._call(self._producer.init_transactions, DEADLINE)
        return self._commit(ChangelogEntry(self._layout), (), Progress())

    def commit(self, outputs: Iterable[Output], delta: Delta, progress: Progress) -> Position:
        """Write the outputs, the delta and the input offsets, all or none. Blocks until done."""
        # The changelog is only trimmed up to a tick of the clock, so a restore meets all offsets.
        recorded = progress if delta.clock else progress.since(self._recorded)
        self._recorded, self.offsets_left_out = progress.offsets, recorded is not progress
        return self._commit(
            ChangelogEntry(self._layout, recorded, delta.encode()), outputs, progress
        )

    def renew(self, offsets: Offsets) -> None:
        """While no batch does it, commit the group's offsets again whenever that is due."""
        if self._renewal_is_due():
            self._watchdog.begin("commit")
            with self._clients.needing(self._permissions):
                self._producer.begin_transaction()
                self._send_offsets(offsets)
                self._end_transaction()

    def close(self) -> None:
        # The next owner aborts what is open. Closing would wait for a broker that may be gone.
        del self._producer

    def _commit(
        self, change: ChangelogEntry, outputs: Iterable[Output], progress: Progress
    ) -> Position:
        producer = self._producer
        written: list[Message] = []
        self._watchdog.begin("commit")
        with self._clients.needing(self._permissions):
            producer.begin_transaction()
            for key, value in split(change, self._part_size):
                producer.produce(
                    self._layout.changelog, value, key, 0, lambda _, sent: written.append(sent)
                )
            self._send(outputs)
            self._send_offsets(progress.offsets)
            self._end_transaction()
        return self._position(progress, written)

    def _end_transaction(self) -> None:
        def unthrottled() -> float:
            return time.monotonic() - self._clients.throttle.seconds()

        began = unthrottled()
        self._call(self._producer.commit_transaction, LONGEST_CALL)
        self._slow = unthrottled() - began > SLOW_COMMIT

    def _send(self, outputs: Iterable[Output]) -> None:
        produce: Any = self._producer.produce  # by position, which is quicker than by keyword
        for topic, value, key, partition, timestamp, headers in outputs:
            produce(topic, value, key, partition, None, None, timestamp, headers)

    def _renewal_is_due(self) -> bool:
        return time.monotonic() - self._renewed_at > RENEW_EVERY

    def _send_offsets(self, offsets: Offsets) -> None:
        if self._renewal_is_due():
            self._sent, self._renewed_at = {}, time.monotonic()
        moved = {name: at for name, at in offsets.items() if self._sent.get(name) != at}
        if moved:
            partitions = as_partitions(moved, self._layout.metadata)
            send = self._producer.send_offsets_to_transaction
            self._call(send, partitions, self._group_metadata, LONGEST_CALL)
            self._sent |= moved

    def _position(self, progress: Progress, written: list[Message]) -> Position:
        offsets = [message.offset() for message in written]
        known = [offset for offset in offsets if offset is not None and offset >= 0]
        if len(known) < len(offsets):  # as after a retry that the broker had seen before
            raise timed_out("the broker did not say where it put the delta")
        if min(known) < self._end:
            raise StaleStateError(f"{self._layout.changelog} has lost records that were applied")
        self._end = max(known) + 1
        return Position(min(known), self._end, self._layout, progress)

    def _call(self, call: Callable[..., None], *arguments: object) -> None:
        """Make a transactional call on a thread, and leave it behind if the session is abandoned.

        librdkafka may ignore its timeout after losing a connection (confluentinc/librdkafka#5456),
        and the session's other clients must still be closed. Such a call does no harm: the next
        take-over fences it, like any former owner.
        """
        failures: list[Exception] = []

        def run() -> None:
            try:
                call(*arguments)
            except Exception as error:
                failures.append(error)

        self._watchdog.check()
        thread = Thread(target=run, name="transaction", daemon=True)
        thread.start()
        thread.join(0.1)
        while thread.is_alive():
            self._watchdog.check()
            self._producer.poll(0)  # to hear of a throttle, which may be what the call waits for
            thread.join(0.1)
        if failures:
            raise failures.pop()  # left in the list, it would form a cycle that keeps the producer
