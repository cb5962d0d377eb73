"""Answers a question from the index of a replica that has caught up."""

import threading
from http import HTTPStatus
from typing import NamedTuple, Self

from firstcopy.events.decoder import Decoder
from firstcopy.events.ids import EVERYWHERE
from firstcopy.events.model import Event, Record, Stopped
from firstcopy.events.paths import KEY
from firstcopy.kafka.shards import shard_of_partition, shard_of_scope
from firstcopy.matching.engine import Engine
from firstcopy.matching.lineage import as_text, rounded
from firstcopy.matching.verdict import Original
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.service import ServiceSettings
from firstcopy.web.http.draft import DraftReader
from firstcopy.web.http.model import LARGEST_PARTITION, CheckRequest, CheckResponse, Match, Refusal

NO_PARTITION = LARGEST_PARTITION + 1  # so that no kept event has the same source
NO_WORDS = "the draft has no words to compare."


class _Reader(NamedTuple):
    """Of one input's records, and of the drafts for it."""

    records: Decoder
    drafts: DraftReader

    @classmethod
    def of(cls, settings: EngineSettings, input: str | None) -> Self:
        own = settings.of_input(input) if input else _for_any_input(settings)
        decoder = decoder_without_retries(own)
        return cls(decoder, DraftReader(own, decoder))


class Checker:
    """The service lends it an engine. `check` runs on another thread, and raises Refusal."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self._engine: Engine | None = None
        self._in_use = threading.Lock()
        self._read_with(settings)

    def offer(self, engine: Engine) -> None:
        if engine is not self._engine:
            # With the engine's settings, since a compacted input changes their defaults.
            self._read_with(engine.settings)
            self._engine = engine

    def _read_with(self, settings: EngineSettings) -> None:
        self._readers = {name: _Reader.of(settings, name) for name in (None, *self._settings.input)}

    def withdraw(self) -> None:
        """Returns once the engine is out of use, and may be closed."""
        with self._in_use:
            self._engine = None

    def check(self, question: CheckRequest) -> CheckResponse:
        self._offered()  # which also settles the readers
        input = self._input(question)
        reader = self._readers[input]
        event = self._event(question, reader, f"{input}:{NO_PARTITION}" if input else EVERYWHERE)
        self._must_be_ours(event, question.partition)
        with self._in_use:
            engine = self._offered()
            verdict, originals = engine.preview(event, question.k, question.least)
            boilerplate = verdict.reason == "differs" and engine.shares_only_boilerplate(event)
        if verdict.reason == "unchecked":
            why = NO_WORDS if question.draft else reader.records.no_text_message([event.record])
            raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, why)
        threshold = engine.settings.of_scope(event.scope).threshold
        matches = [_match(original, threshold) for original in originals]
        answer = CheckResponse(verdict.outcome, verdict.reason, threshold, matches)
        if verdict.difference and verdict.original:
            answer.difference, answer.words = verdict.difference, verdict.words or None
            answer.differs_from = _match(verdict.original, threshold)
            answer.only_boilerplate = boilerplate
        if verdict.reason == "preferred" and verdict.original:
            answer.replaces = _match(verdict.original, threshold)
        # A new story without an id is named for its source, which it does not have yet.
        if verdict.story != event.record.source:
            answer.story = verdict.story
        if any(match.span for match in matches):
            answer.text = event.text
        return answer

    def _offered(self) -> Engine:
        if (engine := self._engine) is None:
            raise Refusal(
                HTTPStatus.SERVICE_UNAVAILABLE,
                "this replica has not caught up. Try again, or ask one that is ready.",
            )
        return engine

    def _input(self, question: CheckRequest) -> str | None:
        """None if it is not named, and is not needed. A draft need not be for any input yet."""
        settings, named = self._settings, question.input
        if named in settings.input:
            return named
        if named is None:
            if not settings.inputs and not any(settings.in_any_scope("prefer")):
                return None
            if len(settings.input) == 1:
                return settings.input[0]
            if question.draft or (settings.origin and not settings.inputs):
                return None
        raise Refusal(
            HTTPStatus.BAD_REQUEST,
            "say which input the event is for. "
            f"Add input=TOPIC to the query, with one of {', '.join(settings.input)}.",
        )

    def _event(self, question: CheckRequest, reader: _Reader, partition: str) -> Event:
        if question.draft:
            event = reader.drafts.event(question.value, partition)
        else:
            event = self._decoded(question, reader.records, partition)
        if event.error is not None:
            raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, event.error)
        if event.scope is None:
            raise Refusal(
                HTTPStatus.UNPROCESSABLE_ENTITY,
                f"the event lacks its scope, {','.join(reader.records.scopes.fields)}. "
                "A key or a header goes in the query, as key=KEY or header.NAME=VALUE.",
            )
        return event

    def _decoded(self, question: CheckRequest, decoder: Decoder, partition: str) -> Event:
        if KEY in decoder.ids.fields and question.key is None:
            raise Refusal(
                HTTPStatus.BAD_REQUEST,
                "an event's id comes from its key, without which an edit would look like a copy. "
                "Add key=KEY to the query.",
            )
        record = Record(question.value, partition, 0, question.key, question.headers)
        try:
            [event] = decoder.decode([record])
        except Stopped:
            raise Refusal(
                HTTPStatus.SERVICE_UNAVAILABLE,
                "the Schema Registry is down, or does not have the event's schema.",
            ) from None
        return event

    def _must_be_ours(self, event: Event, partition: int | None) -> None:
        """Another shard would find nothing, and call every copy new."""
        settings = self._settings
        if not settings.partitioned_by_scope or settings.shards == 1:
            shard = shard_of_scope(event.scope, settings.shards)
        elif partition is None:
            raise Refusal(
                HTTPStatus.BAD_REQUEST,
                "the partition decides the shard. Add the event's to the query, as partition=N.",
            )
        else:
            shard = shard_of_partition(partition, settings.shards)
        if shard != settings.shard_index:
            raise Refusal(
                HTTPStatus.MISDIRECTED_REQUEST,
                f"this is shard {settings.shard_index} of {settings.shards}. Ask shard {shard}.",
                shard,
            )


def decoder_without_retries(settings: EngineSettings) -> Decoder:
    """The stream waits out an outage of the Schema Registry. A client is told at once."""
    stopping = threading.Event()
    stopping.set()
    return Decoder(_for_any_input(settings), stopping)


def _for_any_input(settings: EngineSettings) -> EngineSettings:
    """The common settings. If only the inputs name a scope or an origin, the first of those."""
    named = {
        setting: next(filter(None, settings.in_any_input(setting)), None)
        for setting in ("scope", "origin")
    }
    return settings.of_input(None).model_copy(update=named)


def _match(original: Original, threshold: float) -> Match:
    """Spelled and rounded as in the lineage that the stream would publish."""
    return Match(
        id=original.id,
        source=original.source,
        time=as_text(original.time),
        similarity=rounded(original.similarity, threshold),
        relation=original.relation,
        story=original.story,
        span=original.span,
        origin=original.origin,
    )
