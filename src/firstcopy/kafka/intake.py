"""Reads, decodes and signs the next batch on a thread, while the owner commits the last."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

from firstcopy.engine import Batch, Engine
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event, Record
from firstcopy.kafka.changelog import Progress
from firstcopy.kafka.outputs import Outputs
from firstcopy.kafka.proof import Proof
from firstcopy.kafka.shards import shard_of_scope
from firstcopy.kafka.source import Source
from firstcopy.observe.metrics import Metrics
from firstcopy.pipeline import SWITCH_SECONDS
from firstcopy.settings.service import ServiceSettings


@dataclass(frozen=True)
class Work:
    batch: Batch | None  # None if the input has not moved
    progress: Progress  # once the batch is committed
    behind: list[str]  # partitions that hold expiry back
    end: int  # the input's end offsets, summed
    skipped: int  # records of other shards


class Intake:
    def __init__(
        self,
        settings: ServiceSettings,
        source: Source,
        engine: Engine,
        outputs: Outputs,
        metrics: Metrics,
        committed: Progress,
    ) -> None:
        self._source = source
        self._engine = engine
        self._outputs = outputs
        self._metrics = metrics
        self._shard = settings.shard_index
        self._shards = 1 if settings.partitioned_by_scope else settings.shards
        self._closing = threading.Event()
        self._decoder = Decoder(settings, self._closing)
        self._proof = Proof(settings, self._decoder, committed.proven)
        self._offsets = committed.offsets
        sys.setswitchinterval(SWITCH_SECONDS)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="intake")
        self._next = self._thread.submit(self._read)

    def poll(self) -> Work | None:
        """None if nothing is ready in a moment. Raises what the thread raised."""
        if not wait([self._next], timeout=0.2).done:
            return None
        work = self._next.result()
        self._next = self._thread.submit(self._read)
        return work

    def close(self) -> None:
        """What was read ahead is dropped; the next owner reads it again."""
        self._closing.set()
        self._thread.shutdown()

    def _read(self) -> Work | None:
        records = self._source.poll()
        if self._proof.passed:
            read, events = len(records), self._decode(self._ours_unread(records))
        elif (examined := self._proof.examine(self._decode(records))) is not None:
            # Every shard's records were decoded: with a wrong --scope none would be ours.
            read, events = len(examined), examined
        else:
            return None
        events = self._ours(events)
        moved, self._offsets = self._source.offsets != self._offsets, self._source.offsets
        ends = self._source.ends()
        # A partition that brings only others' scopes has no clock for expiry to wait for.
        heard = {e.record.partition for e in events if (e.text or e.title) and e.scope is not None}
        return Work(
            self._sign(events) if moved else None,
            Progress(self._offsets, self._proof.proven),
            self._source.not_idle(ends, heard),
            sum(max(offset, ends.get(name, 0)) for name, offset in self._offsets.items()),
            read - len(events),
        )

    def _decode(self, records: list[Record]) -> list[Event]:
        if not records:
            return []
        with self._metrics.timed("decode"):
            return self._decoder.decode(records)

    def _sign(self, events: list[Event]) -> Batch:
        with self._metrics.timed("sign"):
            self._outputs.screen(events)
            return self._engine.sign(events)

    def _ours_unread(self, records: list[Record]) -> list[Record]:
        """Skips other shards' records without decoding them, where the key or a header tells."""
        if self._shards == 1 or not self._decoder.scope_before_decoding:
            return records
        scope_of, shard, shards = self._decoder.scope_of, self._shard, self._shards
        return [record for record in records if shard_of_scope(scope_of(record), shards) == shard]

    def _ours(self, events: list[Event]) -> list[Event]:
        if self._shards == 1:
            return events
        if self._decoder.scope_before_decoding:
            scopes = [self._decoder.scope_of(event.record) for event in events]
        else:
            scopes = [event.scope for event in events]
        return [
            event
            for event, scope in zip(events, scopes, strict=True)
            if shard_of_scope(scope, self._shards) == self._shard
        ]
