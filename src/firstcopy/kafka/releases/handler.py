"""The owner's side of `firstcopy release`."""

import threading
from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from confluent_kafka import KafkaError, KafkaException
from msgspec.structs import replace

from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event, Record, parse_source
from firstcopy.kafka.records import published_from
from firstcopy.kafka.releases import notes
from firstcopy.kafka.releases.notes import Answer, Request, Result, Rewind
from firstcopy.kafka.releases.supersession import COMPACTED, superseded
from firstcopy.kafka.shards import Router
from firstcopy.kafka.tail import Offsets, Tail
from firstcopy.settings.service import ServiceSettings

SLICE_SECONDS = 0.02  # the longest that a turn of the owner's loop waits for a fetch
BATCHES_A_TURN = 3  # more than the owner reads in one, or a busy owner would never be caught


@dataclass(frozen=True)
class Release:
    """What to write in one transaction."""

    events: list[Event]  # to judge and publish; none unless the request is granted
    topic: str
    answer: bytes


class ReleaseHandler:
    """Takes requests in turn, and does a little of the work at each call, beside the stream.

    Make a new one at each take-over: it takes every Release that it returns to be committed.
    """

    def __init__(
        self,
        consumer_config: Mapping[str, Any],
        topic: str,
        settings: ServiceSettings,
        table: bool,
        unfit: Callable[[Record], str | None],
        stopping: threading.Event | None = None,
    ) -> None:
        self._config = consumer_config
        self._topic = topic
        self._settings = settings
        self._table = table
        self._unfit = unfit
        self._decoder = Decoder(settings, stopping)
        self._router = Router(settings, stopping)
        self._notes = Tail(consumer_config)
        self._notes.assign({f"{topic}:0": 0})
        self._pending: dict[str, Request] = {}
        self._overtaken: set[str] = set()  # requests that came before a rewind
        self._released: set[tuple[str, str]] = set()
        self._judged: Offsets = {}
        self._work = self._serve()

    def due(self, offsets: Mapping[str, int]) -> Release | None:
        """Call between batches, with the committed input offsets. Raises KafkaException."""
        self._judged = dict(offsets)
        return next(self._work)

    def close(self) -> None:
        self._work.close()
        self._notes.close()

    def _serve(self) -> Generator[Release | None, None, None]:
        while True:
            self._read_notes(0)
            if self._pending:
                # A request may have been answered further on, by an earlier owner.
                end = self._notes.ends(self._notes.positions)
                while self._notes.short_of(end):
                    yield None
                    self._read_notes(SLICE_SECONDS)
            if request := next(iter(self._pending.values()), None):
                yield (yield from self._decide(request))
            else:
                yield None

    def _read_notes(self, timeout: float) -> None:
        for note in notes.decode(self._notes.take(timeout)):
            if isinstance(note, Request):
                self._pending[note.id] = note
            elif isinstance(note, Answer):
                self._settle(note)
            elif isinstance(note, Rewind):
                self._overtaken.update(self._pending)

    def _settle(self, answer: Answer) -> None:
        self._pending.pop(answer.request, None)
        if answer.result == "released":
            self._released.add((answer.source, answer.digest))

    def _decide(self, request: Request) -> Generator[None, None, Release]:
        if (request.source, request.digest) in self._released:
            return self._answer(request, "already_clean", "it was released before")
        try:
            event = yield from self._duplicate(request)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise
            # Only a release needs this, so the stream must not stop for want of it.
            cause = f"the service needs Read on topic {self._settings.duplicates_topic}"
            return self._answer(request, "refused", cause)
        if event is None:
            return self._answer(request, "refused", "it is not among this shard's duplicates")
        obstacle = event.error or self._unfit(event.record) or self._rewound(request, event.record)
        if obstacle := obstacle or (yield from self._check(request, event)):
            return self._answer(request, "refused", obstacle)
        return self._answer(request, "released", "", replace(event, released=True))

    def _rewound(self, request: Request, record: Record) -> str | None:
        """Judged again, perhaps at another threshold, it may reach clean by itself."""
        if request.id in self._overtaken or record.offset >= self._judged.get(record.partition, 0):
            return "the input was rewound. Ask again once the service has caught up"
        return None

    def _duplicate(self, request: Request) -> Generator[None, None, Event | None]:
        """A request only points. What is published is what an owner once set aside."""
        settings = self._settings
        found = yield from self._fetch(request.location, [settings.duplicates_topic])
        if found is None:
            return None
        record = published_from("duplicates", found).record
        [event] = self._decoder.decode([record])
        ours = (
            (record.source, notes.digest_of(record)) == (request.source, request.digest)
            and record.partition.rpartition(":")[0] in settings.input
            and self._router.shards_of([record]) == [settings.shard_index]
        )
        return event if ours else None

    def _fetch(self, where: str, topics: Collection[str]) -> Generator[None, None, Record | None]:
        partition, offset = parse_source(where)
        with closing(Tail(self._config)) as tail:
            if not 0 <= offset < tail.ends(tail.partitions(topics)).get(partition, 0):
                return None
            tail.assign({partition: offset})
            while tail.short_of({partition: offset + 1}):
                yield
                if records := tail.take(SLICE_SECONDS):
                    return records[0] if records[0].offset == offset else None
        return None

    def _check(self, request: Request, event: Event) -> Generator[None, None, str | None]:
        """Reads what has arrived since the request, until it is ahead of the owner."""
        inputs = self._settings.input
        if self._table and not (yield from self._fetch(request.source, inputs)):
            return COMPACTED
        with closing(Tail(self._config)) as tail:
            ends = tail.ends(tail.partitions(inputs))
            checked = {name: min(max(request.checked.get(name, 0), 0), ends[name]) for name in ends}
            if any(start > checked[name] for name, start in tail.starts(checked).items()):
                return "retention has removed input that came after the request. Ask again"
            tail.assign(checked)
            while tail.short_of(ends) or tail.short_of(self._judged):
                yield
                for timeout in (SLICE_SECONDS, *[0] * (BATCHES_A_TURN - 1)):
                    arrived = self._decoder.decode(tail.take(timeout))
                    if cause := superseded(event, arrived, self._table):
                        return cause
        return None

    def _answer(self, request: Request, result: Result, cause: str, *events: Event) -> Release:
        answer = Answer(request.id, request.source, request.digest, result, cause)
        self._settle(answer)
        return Release(list(events), self._topic, notes.encode(answer))
