"""Reads, decodes and signs the next batch on a thread, while the owner commits the last."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import compress

from firstcopy.events.columnar import Events
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record
from firstcopy.kafka.changelog import Progress
from firstcopy.kafka.outputs import Outputs
from firstcopy.kafka.shards import NO_CONTENT, Router
from firstcopy.kafka.source import Source
from firstcopy.kafka.text_guard import TextGuard
from firstcopy.matching.engine import Batch, Engine
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings


@dataclass(frozen=True)
class Work:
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
        self._decoder = Decoder(settings, self._closing)
        self._router = Router(settings, self._closing)
        time_only = settings.model_copy(update=NO_CONTENT | {"scope": None})
        self._time_decoder = Decoder(time_only, self._closing) if settings.time else None
        self._guard = TextGuard(settings, self._decoder, committed.proven)
        self._offsets = committed.offsets
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="read-ahead")
        self._next = self._thread.submit(self._read)

    def poll(self) -> Work | None:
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

    def _read(self) -> Work | None:
        records = self._source.poll(self._awaited.is_set, self._times, self._limit)
        if self._guard.passed:
            events = self._decode(list(compress(records, self._router.judged_here(records))))
        elif (examined := self._guard.examine(self._decode(records))) is not None:
            # Every shard's records were decoded: with a wrong --scope none would be ours.
            records = [event.record for event in examined]
            events = Events.of(list(compress(examined, self._router.judged_here(records))))
        else:
            return None
        events = self._router.with_foreign(events)
        moved, self._offsets = self._source.offsets != self._offsets, self._source.offsets
        ends = self._source.ends()
        # A partition that brings only others' scopes has no clock for expiry to wait for.
        parts = zip(
            events.records.partitions, events.texts, events.titles, events.scopes, strict=True
        )
        heard = {
            name for name, text, title, scope in parts if (text or title) and scope is not None
        }
        return Work(
            self._sign(events) if moved else None,
            Progress(self._offsets, self._guard.proven),
            self._source.not_idle(ends, heard),
            sum(max(offset, ends.get(name, 0)) for name, offset in self._offsets.items()),
            len(records) - len(events) + sum(events.foreign),
        )

    def _decode(self, records: list[Record]) -> Events:
        if not records:
            return Events.of([])
        with self._metrics.timed("decode"):
            return self._decoder.decode(records)

    def _sign(self, events: Events) -> Batch:
        with self._metrics.timed("sign"):
            return self._engine.sign(self._outputs.screen(events))

    def _times(self, records: list[Record]) -> list[int]:
        """Only the times are read, since the merge may drop a record and fetch it again."""
        if self._time_decoder:
            return self._time_decoder.decode(records).times
        return [record.timestamp or 0 for record in records]
