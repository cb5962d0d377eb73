"""On Kafka, requests go to the shards' releases topics, and the owners answer them there."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TypeVar, get_args

from msgspec.structs import replace

from firstcopy.actions.identity import COMPACTED
from firstcopy.actions.records import (
    Action,
    ActionRequest,
    ActionResult,
    Erase,
    Erased,
    Refused,
    Request,
    decode_actions,
    encode_action,
    now,
)
from firstcopy.events.model import Event
from firstcopy.events.published import Output
from firstcopy.kafka.clients import send
from firstcopy.kafka.tail import Tail
from firstcopy.lineage.actions.log import Submission
from firstcopy.lineage.history import supersessions
from firstcopy.lineage.reader.topics import TopicRunReader

UNKNOWABLE = "it is too old to tell whether it has been edited or deleted since"
NO_ANSWER = "the service has not answered yet. It will carry out the request as soon as it runs"

Outgoing = tuple[str, ActionRequest | Refused | Erase]  # with its topic
Answer = TypeVar("Answer", ActionResult, Erased)


class TopicLog:
    def __init__(self, run: TopicRunReader, wait: float) -> None:
        self._run = run
        self._wait = wait

    def locked(self, action: Action) -> AbstractContextManager[None]:
        return nullcontext()  # an owner takes one request at a time

    def submit(self, submissions: Sequence[Submission]) -> list[ActionResult]:
        """An answer is `pending` if the owner has not given it in time."""
        run = self._run
        released = [t.event for request, _, t in submissions if t and isinstance(request, Request)]
        # The input up to here is searched for later versions now. The owner searches the rest.
        checked = run.input_ends() if released else {}
        causes = _obstacles(run, released)
        answers: dict[str, ActionResult] = {}
        outgoing: list[Outgoing] = []
        for request, shard, _ in submissions:
            topic = run.settings.of_shard(shard).releases_topic
            if not isinstance(request, Request):
                outgoing.append((topic, request))
            elif cause := causes.get(request.source):
                answers[request.id] = request.answer("refused", cause)
                refusal = Refused(
                    *request.identity, request.id, now(), request.who, cause, request.scope
                )
                outgoing.append((topic, refusal))
            else:
                outgoing.append((topic, replace(request, checked=checked)))
        answers |= self.exchange(outgoing, ActionResult) if outgoing else {}
        requests = (each.request for each in submissions)
        return [answers.get(one.id) or one.answer("pending", NO_ANSWER) for one in requests]

    def exchange(self, outgoing: Sequence[Outgoing], kind: type[Answer]) -> dict[str, Answer]:
        """Sends the records, and gives the answers that arrive in time, by their requests' ids."""
        clients, topics = self._run.clients, sorted({topic for topic, _ in outgoing})
        self._run.cluster.existing(topics, "Set --group and --shards as for `firstcopy run`.")
        awaited = {one.id for _, one in outgoing if not isinstance(one, Refused)}
        answers: dict[str, Answer] = {}
        with (
            closing(Tail({**clients.consumer_config(), "fetch.wait.max.ms": 50})) as tail,
            clients.needing(f"Read on topic {', '.join(topics)}"),
        ):
            tail.assign(tail.ends([f"{topic}:0" for topic in topics]))
            with clients.needing(f"Write on topic {', '.join(topics)}"):
                # A request that arrives twice does no harm, and idempotence hides a missing ACL.
                producer = clients.producer({"enable.idempotence": False})
                send(producer, ((topic, encode_action(one)) for topic, one in outgoing))
            deadline = time.monotonic() + self._wait
            while time.monotonic() < deadline and awaited - answers.keys():
                arrived = decode_actions(tail.take(0.1))
                answers |= {one.request: one for one in arrived if isinstance(one, kind)}
        return answers


def _obstacles(run: TopicRunReader, events: Sequence[Event]) -> dict[str, str]:
    """By source, why these duplicates cannot be released. It makes one pass for them all."""
    if not events:
        return {}
    gone = [event for event in events if not run.fetch(event.record.source)]
    # An edit is stamped later, or follows in the partition. Only --time can say otherwise.
    stamps = [event.record.timestamp or 0 for event in events]
    since = 0 if any(run.settings.in_any_input("time")) or gone else min(stamps)
    starts = run.input_starts(since)
    for record in (event.record for event in events if event not in gone):
        starts[record.partition] = min(starts[record.partition], record.offset)
    inputs = map(run.decoder.decode, run.read(starts, run.input_ends()))
    causes = supersessions(run, events, inputs)
    # What retention has taken from the input was judged, so the outputs speak for it.
    if any(run.input_starts().values()):
        batches = (batch for output in get_args(Output) for batch in run.entries(output, since))
        outputs = (run.decoder.decode([entry.record for entry in batch]) for batch in batches)
        causes = supersessions(run, events, outputs) | causes
    for record in (event.record for event in gone):
        if run.table:
            causes.setdefault(record.source, COMPACTED)
        elif not run.outputs_hold_all_since(record.timestamp or 0):
            causes.setdefault(record.source, UNKNOWABLE)
    return causes
