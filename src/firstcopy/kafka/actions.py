"""The releases topic. Every replica follows it for the blocks, and the owner answers requests."""

import dataclasses
import threading
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from typing import Any

from confluent_kafka import KafkaError, KafkaException
from msgspec.structs import replace

from firstcopy.actions import decision
from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.identity import COMPACTED, Identity, Versions
from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import (
    ActionRecord,
    ActionRequest,
    ActionResult,
    Block,
    Erase,
    Erased,
    Lift,
    Request,
    decode_actions,
    encode_action,
    now,
)
from firstcopy.events.inputs import open_decoder
from firstcopy.events.model import Event, Record, parse_source
from firstcopy.events.retraction import Retraction
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.outputs import RECORD_OVERHEAD
from firstcopy.kafka.records import published_from
from firstcopy.kafka.shards import Router
from firstcopy.kafka.tail import Offsets, Tail
from firstcopy.kafka.topics import Topics
from firstcopy.kafka.watchdog import StallWatchdog
from firstcopy.matching.engine import Batch
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings

SLICE_SECONDS = 0.02  # the longest that a turn of the owner's loop waits for a fetch
BATCHES_A_TURN = 3  # more than the owner reads in one, or a busy owner would never be caught


class ActionReader:
    """Keeps a log, and has the engine hold its blocks. Its methods raise KafkaException."""

    def __init__(
        self,
        clients: Clients,
        topic: str,
        engine: BlockingEngine,
        metrics: Metrics,
        watchdog: StallWatchdog,
    ) -> None:
        self.actions = ActionLog()
        self._clients = clients
        self._permission = f"Read on topic {topic}"
        self._engine = engine
        self._metrics = metrics
        self._watchdog = watchdog
        self._tail = Tail(clients.consumer_config())
        self._tail.assign({f"{topic}:0": 0})

    def close(self) -> None:
        self._tail.close()

    def catch_up(self) -> None:
        """Blocks until it has read all that is committed now."""
        with self._clients.needing(self._permission):
            end = self._tail.ends(self._tail.positions)
        while self._tail.short_of(end):
            self._watchdog.check()
            self._read(0.02)
        self.apply_blocks()

    def poll(self) -> None:
        """Take in what has arrived since, without waiting."""
        if self._read(0):
            self.apply_blocks()

    def apply_blocks(self) -> None:
        with self._watchdog.indexing():
            self._engine.hold(self.actions.standing)
        self._metrics.blocks(len(self.actions.standing))

    def _read(self, timeout: float) -> bool:
        with self._clients.needing(self._permission):
            records = self._tail.take(timeout)
        for action in decode_actions(records):
            self.actions.add(action)
        return bool(records)


@dataclasses.dataclass(frozen=True)
class Reply:
    """What to write in one transaction."""

    request: ActionRequest | None
    action: ActionRecord | None
    events: tuple[Event, ...] = ()  # to judge and publish: the one that is released
    erasure: Batch | None = None  # in place of those
    retractions: Sequence[Retraction] = ()
    overruled: str = ""  # by a release: the event's `match`


class RequestHandler:
    """Takes requests in turn, and does a little of the work at each call, beside the stream.

    Make a new one at each take-over: it takes every Reply that it returns to be committed.
    """

    def __init__(
        self,
        consumer_config: Mapping[str, Any],
        topics: Topics,
        settings: ServiceSettings,
        engine: BlockingEngine,
        reader: ActionReader,
        unfit: Callable[[Record], str | None],
        watchdog: StallWatchdog,
        stopping: threading.Event,
    ) -> None:
        self._config = {**consumer_config, "fetch.wait.max.ms": 10}  # closing waits for a fetch
        self._topics = topics
        self._settings = settings
        self._engine = engine
        self._reader = reader
        self._actions = reader.actions
        self._unfit = unfit
        self._watchdog = watchdog
        self._decoder = open_decoder(settings, stopping)
        self._versions = Versions(settings, topics.table)
        self._router = Router(settings, stopping)
        self._judged: Offsets = {}
        self._inherited = {request.id for request in self._blocks_and_lifts()}
        self._work = self._serve()

    @property
    def pauses_the_input(self) -> bool:
        """A block that was asked for while no owner ran must hold for the backlog."""
        return not self._inherited.isdisjoint(self._actions.pending)

    def due(self, offsets: Mapping[str, int]) -> Reply | None:
        """Call between batches, with the committed input offsets. Raises KafkaException."""
        self._judged = dict(offsets)
        return next(self._work)

    def close(self) -> None:
        self._work.close()

    def _blocks_and_lifts(self) -> list[ActionRequest]:
        return [each for each in self._actions.pending.values() if each.action != "release"]

    def _serve(self) -> Generator[Reply | None, None, None]:
        while self._actions.standing:
            with self._watchdog.indexing():
                action = decision.next_measured(self._actions, self._engine)
            if not action:
                break
            yield self._applied(Reply(None, action))
        while True:
            self._reader.poll()
            if waiting := self._blocks_and_lifts() or list(self._actions.pending.values()):
                yield self._applied((yield from self._reply(waiting[0])))
            elif self._actions.erasing:
                yield from self._erase(next(iter(self._actions.erasing.values())))
            else:
                yield None

    def _applied(self, reply: Reply) -> Reply:
        assert reply.action
        retractions = decision.retractions_for(reply.action, self._actions)
        self._actions.add(reply.action)
        self._reader.apply_blocks()
        return dataclasses.replace(reply, retractions=retractions)

    def _erase(self, request: Erase) -> Generator[Reply | None, None, None]:
        """The stream goes on between the steps, and what it adds meanwhile is erased as well."""
        steps, count = self._engine.erasure(request.scope), 0
        while True:
            with self._watchdog.indexing():
                step = next(steps)
            count += len(step.erased)
            if step.purge:
                break
            if step.erased:
                yield Reply(None, None, erasure=step)
            yield None
        answer = Erased(request.id, request.scope, now(), count, self._judged)
        yield self._applied(Reply(None, answer, erasure=step))

    def _reply(self, request: ActionRequest) -> Generator[None, None, Reply]:
        try:
            if isinstance(request, Request):
                return (yield from self._release(request))
            if isinstance(request, Block):
                return Reply(request, (yield from self._block(request)))
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise
            # Only a request needs this, so the stream must not stop for want of it.
            assert isinstance(request, Request | Block)
            cause = f"the service needs Read on topic {request.location.partition(':')[0]}"
            return Reply(request, request.answer("refused", cause))
        assert isinstance(request, Lift)
        return Reply(request, decision.to_lift(request, self._actions))

    def _block(self, request: Block) -> Generator[None, None, ActionResult]:
        """The owner signs the event itself, so the settings of whoever asked do not matter."""
        settings = self._settings
        record = yield from self._fetch(request.source, settings.input)
        outputs = [settings.clean_topic, settings.duplicates_topic]
        if record is None and (found := (yield from self._fetch(request.location, outputs))):
            record = published_from("clean", found).record
        if record is None or (event := self._meant(request, record)) is None:
            return request.answer("refused", "it is not among this shard's events")
        with self._watchdog.indexing():
            answer = decision.to_block(request, event, self._actions, self._engine)
        size, topic = len(encode_action(answer)) + RECORD_OVERHEAD, self._topics.releases
        if size > topic.max_bytes:
            cause = f"its hashes take {size:,} bytes. Raise max.message.bytes of topic {topic.name}"
            return request.answer("refused", cause)
        return answer

    def _release(self, request: Request) -> Generator[None, None, Reply]:
        """What is published is what an owner once set aside."""
        if request.identity in self._actions.released:
            return Reply(request, request.answer("already_clean", "it was released before"))
        found = yield from self._fetch(request.location, [self._settings.duplicates_topic])
        entry = published_from("duplicates", found) if found else None
        if entry is None or (event := self._meant(request, entry.record)) is None:
            cause = "it is not among this shard's duplicates"
            return Reply(request, request.answer("refused", cause))
        with self._watchdog.indexing():
            answer = decision.to_release(request, event, entry.lineage, self._actions, self._engine)
        if answer.original is None:
            return Reply(request, answer)
        obstacle = self._unfit(event.record) or self._rewound(request, event.record)
        if obstacle := obstacle or (yield from self._check(request, event)):
            return Reply(request, request.answer("refused", obstacle))
        with self._watchdog.indexing():  # last, since the stream went on during the checks
            if self._engine.has_kept(event):
                return Reply(request, request.answer("already_clean", "it was kept meanwhile"))
        in_clean = answer.result == "already_clean"
        released = replace(event, released=True, foreign=in_clean)
        return Reply(request, answer, (released,), overruled=entry.lineage.get("match", ""))

    def _rewound(self, request: Request, record: Record) -> str | None:
        """Judged again, perhaps at another threshold, it may reach clean by itself."""
        unread = record.offset >= self._judged.get(record.partition, 0)
        if unread or request.id in self._actions.overtaken:
            return "the input was rewound. Ask again once the service has caught up"
        return None

    def _meant(self, request: ActionRequest, record: Record) -> Event | None:
        """The record's event, if it is the one that was asked about, and is this shard's."""
        ours = (
            Identity.of(record) == request.identity
            and record.partition.rpartition(":")[0] in self._settings.input
            and self._router.shards_of([record]) == [self._settings.shard_index]
        )
        return self._decoder.decode([record])[0] if ours else None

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
        if self._topics.table and not (yield from self._fetch(request.source, inputs)):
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
                    if cause := self._versions.superseded(event, arrived):
                        return cause
        return None
