"""The owner's work: judge a batch, commit it, apply it."""

import logging
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from itertools import chain

from msgspec.structs import replace

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.records import (
    ActionRecord,
    BlockedEdit,
    encode_action,
    rewind_between,
    skip_between,
)
from firstcopy.events.columnar import Events
from firstcopy.events.inputs import open_decoder
from firstcopy.events.model import Record
from firstcopy.kafka.actions import ActionReader, RequestHandler
from firstcopy.kafka.batch_sizer import BatchSizer
from firstcopy.kafka.changelog import Offsets, Position, Progress
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.errors import HalfSeededError
from firstcopy.kafka.outputs import RECORD_OVERHEAD, Output, Outputs, action_output
from firstcopy.kafka.read_ahead import PendingBatch, ReadAhead
from firstcopy.kafka.rereading import Rereader
from firstcopy.kafka.source import Source
from firstcopy.kafka.topics import Topics
from firstcopy.kafka.transaction import Transactions
from firstcopy.kafka.watchdog import StallWatchdog
from firstcopy.matching.engine import Batch, Judgement, Stage
from firstcopy.matching.lineage import retractions_of
from firstcopy.matching.promotion import with_promotions
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings

log = logging.getLogger(__name__)


class Owner:
    """One term as owner. It ends with the first exception, and nothing of it is used again."""

    def __init__(
        self,
        settings: ServiceSettings,
        topics: Topics,
        engine: BlockingEngine,
        transactions: Transactions,
        metrics: Metrics,
        sizer: BatchSizer,
        watchdog: StallWatchdog,
    ) -> None:
        self._settings = settings
        self._topics = topics
        self._engine = engine
        self._transactions = transactions
        self._metrics = metrics
        self._outputs = Outputs(topics, engine.lineages, settings)
        self._parts = ExitStack()
        self._sizer = sizer
        self._watchdog = watchdog

    def start(
        self, clients: Clients, marker: Position, reader: ActionReader, stopping: threading.Event
    ) -> None:
        """Begin where the last owner stopped. The store and `reader` must be past our marker."""
        settings, topics, self._actions = self._settings, self._topics, reader.actions
        if seed := reader.actions.half_seeded(marker.layout.changelog_id):
            raise HalfSeededError(seed.archive, marker.layout.changelog)
        source = self._parts.enter_context(closing(Source(clients, settings, topics)))
        offsets = source.resume_at(marker.layout, marker.progress.offsets)
        self._metrics.lost_to_retention(source.start(offsets))
        self._progress = replace(marker.progress, offsets=offsets)
        self._offsets_in_changelog = bool(marker.progress.offsets)
        if topics.table:
            self._allow_promotions(clients, stopping)
        self._record_moved_offsets(marker.progress.offsets, source.earliest())
        self._read_ahead = ReadAhead(
            settings,
            source,
            self._engine,
            self._outputs,
            self._metrics,
            self._progress,
            limit=self._sizer.limit,
        )
        self._parts.callback(self._read_ahead.close)
        self._requests = RequestHandler(
            clients.consumer_config(),
            topics,
            settings,
            self._engine,
            reader,
            self._outputs.rejection_by_clean,
            self._watchdog,
            stopping,
        )
        self._parts.callback(self._requests.close)

    def _allow_promotions(self, clients: Clients, stopping: threading.Event) -> None:
        decoder = open_decoder(self._settings, stopping)

        def decode(records: Sequence[Record]) -> Events:
            return self._outputs.mark_rejected(decoder.decode(records))

        rereader = self._parts.enter_context(closing(Rereader(clients, decode, self._watchdog)))
        self._engine.read_again = rereader

    @property
    def partitions(self) -> list[str]:
        return list(self._progress.offsets)

    def can_continue(self) -> bool:
        return not self._transactions.must_be_replaced()

    def close(self) -> None:
        self._parts.close()

    def work(self) -> None:
        """Commit one batch or one answer, or wait a moment for either."""
        if reply := self._requests.due(self._progress.offsets):
            also = [action_output(self._topics, reply.action)] if reply.action else []
            also += self._outputs.retractions(reply.retractions)
            batch = reply.erasure or self._engine.sign(reply.events)
            self._publish(batch, self._progress, self.partitions, also)  # any may be behind
            if reply.request and reply.request.action == "release":
                self._metrics.releases(published=len(reply.events), refused=not reply.events)
                self._metrics.overruled(reply.overruled)
        elif not self._requests.pauses_the_input and (work := self._read_ahead.poll()):
            if work.batch is not None:
                self._publish_batch(work.batch, work)
            self._metrics.input_offsets(sum(self._progress.offsets.values()), work.end)

    def compare_with(self, ends: Offsets) -> None:
        """Having nothing to read is as good as progress."""
        offsets = self._progress.offsets
        if all(offset >= ends.get(name, 0) for name, offset in offsets.items()):
            # Offsets in the group alone would tell of a lost changelog.
            if self._offsets_in_changelog:
                self._transactions.renew(offsets)
            self._watchdog.progress()

    def finish(self) -> None:
        """Leave all offsets in the last change, for a reader that looks no further back."""
        if self._transactions.offsets_left_out:
            self._publish(self._engine.sign([]), self._progress, self.partitions)

    def _publish_batch(self, batch: Batch, work: PendingBatch) -> None:
        seconds = self._publish(batch, work.progress, work.behind)
        self._metrics.skipped(work.skipped)
        records = batch.events.records
        size = records.buffer.total_size + sum(map(len, filter(None, records.keys)))
        if work.skipped and work.end > sum(work.progress.offsets.values()):
            size = max(size, self._sizer.limit)  # other shards' records took the rest
        self._sizer.committed(size, seconds)
        self._read_ahead.limit(self._sizer.limit)

    def _publish(
        self,
        batch: Batch,
        progress: Progress,
        behind: Collection[str],
        also: Sequence[Output] = (),
    ) -> float:
        """Returns the seconds that the commit took."""
        seconds = 0.0

        def commit(judgement: Judgement) -> bytes:
            nonlocal seconds
            actions = [*also, *self._to_record(judgement.edits)]
            began = time.monotonic()
            events, verdicts = with_promotions(
                batch.events, judgement.verdicts, judgement.promotions
            )
            retractions = retractions_of(events, verdicts, judgement.promotions, self._settings)
            outputs, verdicts = self._outputs.route(events, verdicts)
            written = chain(outputs, self._outputs.retractions(retractions), actions)
            position = self._transactions.commit(written, judgement.delta, progress)
            seconds = time.monotonic() - began
            self._metrics.committed(events, verdicts)
            self._metrics.capped(judgement.capped_buckets, judgement.capped_comparisons)
            return position.encode()

        self._engine.process(batch, behind, self._progress.offsets, commit, self._stage)
        self._progress, self._offsets_in_changelog = progress, True
        self._watchdog.progress()
        return seconds

    @contextmanager
    def _stage(self, stage: Stage) -> Iterator[None]:
        uses_state = nullcontext() if stage == "commit" else self._watchdog.indexing()
        with uses_state, self._metrics.timed(stage):
            yield

    def _to_record(self, edits: Sequence[BlockedEdit]) -> Iterator[Output]:
        for edit in edits:
            if len(encode_action(edit)) + RECORD_OVERHEAD <= self._topics.releases.max_bytes:
                self._actions.add(edit)  # now, or the next block would be held without it
                yield action_output(self._topics, edit)
            else:
                log.warning(
                    "an edit of %s is blocked, but too large to be remembered. Raise "
                    "max.message.bytes of topic %s.", edit.source, self._topics.releases.name,
                )  # fmt: skip

    def _record_moved_offsets(self, reached: Offsets, earliest: Offsets) -> None:
        """Record what an operator did, so that an audit can tell it from a fault."""
        resuming = self._progress.offsets
        # The commit comes before the warning: it fails if a newer owner is what moved them.
        if rewind := rewind_between(reached, resuming):
            self._record(rewind)
            self._actions.add(rewind)  # before any request that it overtakes is taken up
            log.warning("the group's offsets were moved back, so records are published again")
        if skip := skip_between(earliest | reached, resuming):
            self._record(skip)
            log.warning("the group's offsets were moved forward, so records are skipped")

    def _record(self, action: ActionRecord) -> None:
        entry = action_output(self._topics, action)
        self._publish(self._engine.sign([]), self._progress, self.partitions, [entry])
