"""Reads, decodes and signs the next batch on a thread, while the owner commits the last."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import compress

from firstcopy.events.columnar import Events, Records
from firstcopy.events.inputs import open_decoder
from firstcopy.events.optional_fields import OptionalFields
from firstcopy.events.parsed import Parsed
from firstcopy.kafka.changelog import Progress
from firstcopy.kafka.outputs import Outputs
from firstcopy.kafka.shards import Router
from firstcopy.kafka.source import Source
from firstcopy.kafka.text_guard import TextGuard
from firstcopy.kernels.strings import Strings
from firstcopy.matching.engine import Batch, Engine
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings


@dataclass(frozen=True)
class PendingBatch:
    batch: Batch | None  # None if the input has not moved
    progress: Progress  # once the batch is committed
    behind: list[str]  # partitions that hold expiry back
    end: int  # the input's end offsets, summed
    skipped: int  # records of other shards


class ReadAhead:
    def __init__(
        self,
        settings: ServiceSettings,
        source: Source,
        engine: Engine,
        outputs: Outputs,
        metrics: Metrics,
        committed: Progress,
        *,
        limit: int | None = None,
    ) -> None:
        self._limit = limit
        self._source = source
        self._engine = engine
        self._outputs = outputs
        self._metrics = metrics
        self._closing = threading.Event()
        self._awaited = threading.Event()
        self._decoder = open_decoder(settings, self._closing)
        self._router = Router(settings, self._closing)
        self._merges_by_field = any(settings.in_any_input("time")) and len(source.offsets) > 1
        self._guard = TextGuard(settings, self._decoder, committed)
        self._optional_fields = OptionalFields(settings, self._decoder)
        self._offsets = committed.offsets
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="read-ahead")
        self._next = self._thread.submit(self._read)

    def poll(self) -> PendingBatch | None:
        """None if nothing is ready in a moment. Raises what the thread raised."""
        self._awaited.set()
        if not wait([self._next], timeout=0.2).done:
            return None
        work = self._next.result()
        self._awaited.clear()
        self._next = self._thread.submit(self._read)
        return work

    def limit(self, size: int | None) -> None:
        """Give batches not yet begun at most `size` bytes, or one record. None lifts the limit."""
        self._limit = size

    def close(self) -> None:
        """What was read ahead is dropped; the next owner reads it again."""
        self._closing.set()
        self._awaited.set()
        self._thread.shutdown()

    def _read(self) -> PendingBatch | None:
        taken = self._source.poll(self._awaited.is_set, self._with_times, self._limit)
        if self._guard.lets_pass(taken.records.partitions):
            count, events = len(taken.records), self._decode(taken, every_shard=False)
        elif (examined := self._guard.examine(self._decode(taken, every_shard=True))) is not None:
            # Every shard's records were decoded: with a wrong --scope none would be ours.
            count, events = len(examined), Events.of(examined)
            events = events.take(self._router.judged_here(events.records))
        else:
            return None
        events = self._router.with_foreign(events)
        self._optional_fields.examine(events)
        moved, self._offsets = self._source.offsets != self._offsets, self._source.offsets
        ends = self._source.ends()
        return PendingBatch(
            self._sign(events) if moved else None,
            self._guard.progress(self._offsets),
            self._source.not_idle(ends, _active_partitions(events)),
            sum(max(offset, ends.get(name, 0)) for name, offset in self._offsets.items()),
            count - len(events) + sum(events.foreign),
        )

    def _decode(self, taken: Parsed, *, every_shard: bool) -> Events:
        if not taken.records:
            return Events.of([])
        with self._metrics.timed("decode"):
            if not every_shard:
                taken = self._router.select(taken, self._decoder)
            return self._decoder.events(self._decoder.ensure_parsed(taken))

    def _sign(self, events: Events) -> Batch:
        with self._metrics.timed("sign"):
            return self._engine.sign(self._outputs.mark_rejected(events))

    def _with_times(self, records: Records) -> Parsed:
        """Records wait in the merge unparsed, unless it needs a field of theirs."""
        if self._merges_by_field:
            # The slice lacks the buffer that parsing makes, which would double what is held.
            return replace(self._decoder.parse(records), records=records[:])
        return Parsed.without_fields(records)


def _active_partitions(events: Events) -> set[str]:
    """A partition that brings only others' scopes has no clock for expiry to wait for."""
    compared = (Strings.of(events.titles).sizes + Strings.of(events.texts).sizes).tolist()
    if None in events.scopes:
        compared = [
            scope is not None and size for scope, size in zip(events.scopes, compared, strict=True)
        ]
    return set(compress(events.records.partitions, compared))
