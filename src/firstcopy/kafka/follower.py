"""Applies the changelog to the store: for a restore, as a standby, and before taking over."""

import logging
import time

from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from firstcopy.kafka.changelog import ChangelogEntry, ChunkJoiner, Position, Progress
from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.errors import StaleStateError
from firstcopy.kafka.layout import ShardLayout
from firstcopy.kafka.watchdog import StallWatchdog
from firstcopy.observe.metrics import Metrics
from firstcopy.store.delta import Delta
from firstcopy.store.store import Store

log = logging.getLogger(__name__)

WARM = 5.0  # seconds: a replica that needs longer to reach the changelog's end is restoring
LOOK_EVERY = 1.0
REPORT_EVERY = 5.0
RECORDS_A_POLL = 8  # of up to 1 MiB each


class Follower:
    """Each advance, and each poll that finds it at the end, begins a new step of the watchdog."""

    def __init__(
        self,
        clients: Clients,
        layout: ShardLayout,
        store: Store,
        metrics: Metrics,
        watchdog: StallWatchdog,
    ) -> None:
        self._watchdog = watchdog
        self._clients = clients
        self._store = store
        self._metrics = metrics
        self._joiner = ChunkJoiner()
        self._partition = TopicPartition(layout.changelog, 0)
        self.position = Position.decode(store.position)
        self.layout = layout.continuing(self.position.layout) if self.position else layout
        self.consumer = clients.consumer()
        self.caught_up: bool | None = None  # None until it is known
        self._first = self._next = self._end = 0
        self._looked_at = self._reported_at = time.monotonic()

    def start(self) -> None:
        self._watchdog.begin("follow")
        self._fetch_end()
        self._next = self.position.end if self.position else self._first
        if self._next < self._first:
            raise self._stale()
        self.consumer.assign([TopicPartition(self.layout.changelog, 0, self._next)])

    def close(self) -> None:
        self.consumer.close()

    def poll(self) -> None:
        """Apply what has arrived, waiting a moment for it. May raise StaleStateError."""
        self._watchdog.check()
        with self._clients.needing(f"Read on topic {self.layout.changelog}"):
            for message in self.consumer.consume(RECORDS_A_POLL, 0.05):
                self._take(message)
        # Unlike the records, the position passes commit markers and aborted transactions.
        self._advance(self.consumer.position([self._partition])[0].offset)
        self._update_caught_up()

    def has_applied(self, marker: Position) -> bool:
        self._end = max(self._end, marker.end)
        return self._next >= marker.end

    def _take(self, message: Message) -> None:
        if error := message.error():
            if error.code() in (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION):
                raise self._stale()
            raise KafkaException(error)
        self._advance((message.offset() or 0) + 1)
        if change := self._joiner.add(message):
            with self._watchdog.indexing():
                self._apply(change)

    def _apply(self, change: ChangelogEntry) -> None:
        # The first change settles the layout. A rival's marker may have slipped in behind it.
        if change.delta is not None or self.position is None:
            self.layout = self.layout.continuing(change.layout)
        start = self._joiner.start
        progress = self.position.progress if self.position else Progress()
        if change.delta is None:
            self.position = Position(start, self._next, self.layout, progress)
            self._store.set_position(self.position.encode())
        else:
            self.position = Position(start, self._next, self.layout, progress.then(change.progress))
            with self._metrics.timed("apply"):
                self._store.apply(Delta.decode(change.delta), self.position.encode())

    def _stale(self) -> StaleStateError:
        return StaleStateError(f"{self.layout.changelog} no longer has offset {self._next}")

    def _advance(self, offset: int) -> None:
        if offset > self._next:
            self._next = offset
            self._watchdog.begin("follow")

    def _update_caught_up(self) -> None:
        """Caught up means: reached, within WARM seconds, where the end then was."""
        now = time.monotonic()
        if now - self._looked_at > WARM and self._next < self._end:
            self.caught_up = False
        if self._next >= self._end:
            self._watchdog.begin("follow")
            if now - self._looked_at <= WARM:
                self.caught_up = True
            if now - self._looked_at > LOOK_EVERY:
                self._fetch_end()
        self._report(now)

    def _fetch_end(self) -> None:
        # Under read_committed this end stops at an open transaction, so it can be reached.
        with self._clients.needing(f"Read on topic {self.layout.changelog}"):
            self._first, self._end = self.consumer.get_watermark_offsets(self._partition, DEADLINE)
        self._looked_at = time.monotonic()

    def _report(self, now: float) -> None:
        self._metrics.changelog_offsets(self._first, self._next, self._end)
        if self.caught_up is False and now - self._reported_at > REPORT_EVERY:
            self._reported_at = now
            share = (self._next - self._first) / max(1, self._end - self._first)
            log.info(
                "restoring: %d%% (offset %d of %d), %d originals",
                *(100 * min(1, max(0, share)), self._next, self._end, self._store.originals),
            )
