"""A release on Kafka: a request to the shard's owner, and the wait for its answer."""

import time
import uuid
from contextlib import closing

from confluent_kafka import KafkaError, KafkaException

from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.releases import notes
from firstcopy.kafka.releases.notes import Answer, Request
from firstcopy.kafka.releases.supersession import COMPACTED
from firstcopy.kafka.tail import Tail
from firstcopy.tools.history import Trace
from firstcopy.tools.release import (
    Outcome,
    choose,
    outcome,
    superseded_in_input,
    superseded_in_outputs,
)
from firstcopy.tools.topic_run import TopicRun, existing

UNKNOWABLE = "retention or compaction may have removed a later edit or delete of it"
NO_ANSWER = "no owner has answered yet. The request stands, and one will take it up when it runs"


def release(run: TopicRun, which: str, wait: float) -> Outcome:
    trace = choose(run, which)
    if isinstance(trace, Outcome):
        return trace
    record, entry = trace.event.record, trace.last_in("duplicates")
    assert entry is not None
    # The owner answers for whatever arrives from here on.
    checked = run.input_ends()
    if cause := _obstacle(run, trace):
        return outcome(trace, "refused", cause)
    digest = notes.digest_of(record)
    request = Request(uuid.uuid4().hex, record.source, digest, entry.location, checked)
    [shard] = run.shards_of([record])
    topic = run.settings.of_shard(shard).releases_topic
    existing(run.clients, [topic], "Set --group and --shards as for `firstcopy run`.")
    answer = _ask(run.clients, topic, request, wait)
    if answer is None:
        return outcome(trace, "pending", NO_ANSWER)
    return outcome(trace, answer.result, answer.cause)


def _obstacle(run: TopicRun, trace: Trace) -> str | None:
    event = trace.event
    if cause := superseded_in_input(run, event):
        return cause
    # What retention has taken from the input was judged, so the outputs speak for it.
    if any(run.input_starts().values()) and (cause := superseded_in_outputs(run, event)):
        return cause
    if run.fetch(event.record.source):
        return None
    if run.table:
        return COMPACTED
    return None if run.outputs_hold_all_since(event.record.timestamp or 0) else UNKNOWABLE


def _ask(clients: Clients, topic: str, request: Request, wait: float) -> Answer | None:
    with closing(Tail(clients.consumer_config())) as tail:
        with clients.needing(f"Read on topic {topic}"):
            tail.assign(tail.ends([f"{topic}:0"]))
        with clients.needing(f"Write on topic {topic}"):
            _send(clients, topic, request)
        deadline = time.monotonic() + wait
        with clients.needing(f"Read on topic {topic}"):
            while time.monotonic() < deadline:
                for note in notes.decode(tail.take(0.1)):
                    if isinstance(note, Answer) and note.request == request.id:
                        return note
    return None


def _send(clients: Clients, topic: str, request: Request) -> None:
    results: list[KafkaError | None] = []
    # A request that arrives twice does no harm, and an idempotent producer hides a missing ACL.
    producer = clients.producer({"enable.idempotence": False})
    producer.produce(
        topic,
        notes.encode(request),
        partition=0,
        on_delivery=lambda error, _: results.append(error),
    )
    producer.flush(3 * DEADLINE)
    if error := (results or [KafkaError(KafkaError._TIMED_OUT, "the request was not taken")])[0]:
        raise KafkaException(error)
