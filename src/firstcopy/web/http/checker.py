"""Answers a question from the index of a replica that has caught up."""

import threading
from http import HTTPStatus

from firstcopy.events.decoder import Decoder
from firstcopy.events.ids import EVERYWHERE
from firstcopy.events.inputs import open_decoder
from firstcopy.events.model import Event, Record, Stopped
from firstcopy.events.paths import KEY
from firstcopy.kafka.shards import shard_of_partition, shard_of_scope
from firstcopy.matching.engine import Engine
from firstcopy.matching.lineage import as_text, rounded
from firstcopy.matching.verdict import Original
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.service import ServiceSettings
from firstcopy.web.http.draft import DraftReader
from firstcopy.web.http.model import CheckRequest, CheckResponse, Match, Refusal

NO_WORDS = "the draft has no words to compare."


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
        self._decoder = decoder_without_retries(settings)
        self._drafts = DraftReader(settings, self._decoder)

    def withdraw(self) -> None:
        """Returns once the engine is out of use, and may be closed."""
        with self._in_use:
            self._engine = None

    def check(self, question: CheckRequest) -> CheckResponse:
        event = self._event(question)
        self._must_be_ours(event, question.partition)
        with self._in_use:
            engine = self._offered()
            verdict, originals = engine.preview(event, question.k, question.least)
            boilerplate = verdict.reason == "differs" and engine.shares_only_boilerplate(event)
        if verdict.reason == "unchecked":
            why = NO_WORDS if question.draft else self._decoder.no_text_message([event.record])
            raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, why)
        threshold = engine.settings.threshold
        matches = [_match(original, threshold) for original in originals]
        answer = CheckResponse(verdict.outcome, verdict.reason, threshold, matches)
        if verdict.difference and verdict.original:
            answer.difference, answer.words = verdict.difference, verdict.words or None
            answer.differs_from = _match(verdict.original, threshold)
            answer.only_boilerplate = boilerplate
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

    def _event(self, question: CheckRequest) -> Event:
        self._offered()  # which also settles the decoder
        event = self._drafts.event(question.value) if question.draft else self._decoded(question)
        if event.error is not None:
            raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, event.error)
        if event.scope is None:
            raise Refusal(
                HTTPStatus.UNPROCESSABLE_ENTITY,
                f"the event lacks its scope, {self._settings.scope}. "
                "A key or a header goes in the query, as key=KEY or header.NAME=VALUE.",
            )
        return event

    def _decoded(self, question: CheckRequest) -> Event:
        if KEY in self._decoder.ids.fields and question.key is None:
            raise Refusal(
                HTTPStatus.BAD_REQUEST,
                "an event's id comes from its key, without which an edit would look like a copy. "
                "Add key=KEY to the query.",
            )
        record = Record(question.value, EVERYWHERE, 0, question.key, question.headers)
        try:
            [event] = self._decoder.decode([record])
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
    return open_decoder(settings, stopping)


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
    )
