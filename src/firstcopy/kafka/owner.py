"""The owner's work: judge a batch, commit it, apply it."""

import logging
import threading
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from itertools import chain

from confluent_kafka import KafkaException

from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Event
from firstcopy.kafka.changelog import Offsets, Position, Progress
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.outputs import NOW, Output, Outputs
from firstcopy.kafka.read_ahead import ReadAhead
from firstcopy.kafka.releases.handler import ReleaseHandler
from firstcopy.kafka.releases.notes import rewind_note, skip_note
from firstcopy.kafka.source import Source
from firstcopy.kafka.topics import Topics
from firstcopy.kafka.transaction import Transactions
from firstcopy.matching.engine import Batch, Engine
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings

log = logging.getLogger(__name__)


class Owner:
    """One term as owner. It ends with the first exception, and nothing of it is used again."""

    def __init__(
        self,
        settings: ServiceSettings,
        topics: Topics,
        engine: Engine,
        transactions: Transactions,
        metrics: Metrics,
    ) -> None:
        self._settings = settings
        self._topics = topics
        self._engine = engine
        self._transactions = transactions
        self._metrics = metrics
        self._outputs = Outputs(topics, engine.lineage, tag=settings.mode == "tag")
        self._parts = ExitStack()
        self._trimmed = 0
        self._trim_failed = False

    def start(self, clients: Clients, marker: Position, stopping: threading.Event) -> None:
        """Begin where the last owner stopped. The store must have applied our marker."""
        settings, topics = self._settings, self._topics
        source = self._parts.enter_context(closing(Source(clients, settings, topics)))
        offsets = source.resume_at(marker.layout, marker.progress.offsets)
        self._metrics.lost_to_retention(source.start(offsets))
        self._progress = Progress(offsets, marker.progress.proven)
        self._note_moved_offsets(marker.progress.offsets, source.earliest())
        self._read_ahead = ReadAhead(
            settings, source, self._engine, self._outputs, self._metrics, self._progress
        )
        self._parts.callback(self._read_ahead.close)
        self._releases = ReleaseHandler(
            clients.consumer_config(),
            topics.releases.name,
            settings,
            topics.table,
            self._outputs.unfit,
            stopping,
        )
        self._parts.callback(self._releases.close)

    def may_go_on(self) -> bool:
        return not self._transactions.doubtful()

    def close(self) -> None:
        self._parts.close()

    def work(self) -> None:
        """Commit one batch or one release, or wait a moment for either."""
        if release := self._releases.due(self._progress.offsets):
            self._publish_with_note(release.events, release.answer)
            self._metrics.releases(published=len(release.events), refused=not release.events)
        elif work := self._read_ahead.poll():
            if work.batch is not None:
                self._publish(work.batch, work.progress, work.behind)
                self._metrics.skipped(work.skipped)
            self._metrics.input_offsets(sum(self._progress.offsets.values()), work.end)

    def trim(self, cluster: Cluster) -> None:
        """Delete the deltas that have expired. A failure stops nothing: the next call retries."""
        expired = Position.decode(self._engine.store.expired_position())
        if expired is None or expired.start <= self._trimmed:
            return
        try:
            cluster.trim(self._topics.changelog.name, expired.start)
        except (KafkaException, FirstcopyError) as error:
            if not self._trim_failed:
                log.warning("cannot trim %s, so it grows: %s", self._topics.changelog.name, error)
            self._trim_failed = True
        else:
            self._trimmed, self._trim_failed = expired.start, False

    def _publish(
        self,
        batch: Batch,
        progress: Progress,
        behind: Collection[str],
        also: Sequence[Output] = (),
    ) -> None:
        timed = self._metrics.timed
        with timed("judge"):
            judgement = self._engine.judge(batch, behind)
        with timed("commit"):
            outputs = self._outputs.route(batch.events, judgement.verdicts)
            position = self._transactions.commit(chain(outputs, also), judgement.delta, progress)
        self._metrics.committed(batch.events, judgement.verdicts)
        self._metrics.capped(judgement.capped_buckets, judgement.capped_comparisons)
        with timed("apply"):
            self._engine.store.apply(judgement.delta, position.encode())
        self._progress = progress

    def _note_moved_offsets(self, reached: Offsets, earliest: Offsets) -> None:
        """Put on record what an operator did, so that an audit can tell it from a fault."""
        resuming = self._progress.offsets
        # The commit comes before the warning: it fails if a newer owner is what moved them.
        if note := rewind_note(reached, resuming):
            self._publish_with_note([], note)
            log.warning("the group's offsets were moved back, so records are published again")
        if note := skip_note(earliest | reached, resuming):
            self._publish_with_note([], note)
            log.warning("the group's offsets were moved forward, so records are skipped")

    def _publish_with_note(self, events: list[Event], note: bytes) -> None:
        """Publish outside the input's order, and say so in the releases topic."""
        every_partition = list(self._progress.offsets)  # any of them may be behind
        entry: Output = (self._topics.releases.name, note, None, 0, NOW, None)
        self._publish(self._engine.sign(events), self._progress, every_partition, [entry])
