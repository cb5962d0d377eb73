"""On Kafka: requests to the shards' owners, and the wait for their answers."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import get_args

from confluent_kafka import KafkaError, KafkaException

from firstcopy.actions.records import (
    ActionRequest,
    ActionResult,
    Refused,
    decode_actions,
    encode_action,
)
from firstcopy.actions.versions import COMPACTED
from firstcopy.events.model import Event
from firstcopy.events.published import Output
from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.tail import Tail
from firstcopy.lineage.release import supersessions
from firstcopy.lineage.topic_run import TopicRun, existing

UNKNOWABLE = "retention or compaction may have removed a later edit or delete of it"
NO_ANSWER = "no owner has answered yet. The request stands, and one will take it up when it runs"


def obstacles(run: TopicRun, events: Sequence[Event]) -> dict[str, str]:
    """By source, why these duplicates cannot be released. It makes one pass for them all."""
    if not events:
        return {}
    gone = [event for event in events if not run.fetch(event.record.source)]
    # An edit is stamped later, or follows in the partition. Only --time can say otherwise.
    stamps = [event.record.timestamp or 0 for event in events]
    since = 0 if run.settings.time or gone else min(stamps)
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


def ask(
    run: TopicRun, requests: Sequence[tuple[int, ActionRequest]], wait: float
) -> list[ActionResult]:
    """An answer to each request, which comes with its shard. It may be `pending`."""
    if not requests:
        return []
    clients, topics = run.clients, _releases_topics(run, requests)
    answers: dict[str, ActionResult] = {}
    with closing(Tail({**clients.consumer_config(), "fetch.wait.max.ms": 50})) as tail:
        with clients.needing(f"Read on topic {', '.join(topics)}"):
            tail.assign(tail.ends([f"{topic}:0" for topic in topics]))
        record(run, requests)
        deadline = time.monotonic() + wait
        with clients.needing(f"Read on topic {', '.join(topics)}"):
            while time.monotonic() < deadline and any(r.id not in answers for _, r in requests):
                arrived = decode_actions(tail.take(0.1))
                answers |= {
                    note.request: note for note in arrived if isinstance(note, ActionResult)
                }
    return [
        answers.get(request.id) or request.answer("pending", NO_ANSWER) for _, request in requests
    ]


def record(run: TopicRun, given: Sequence[tuple[int, ActionRequest | Refused]]) -> None:
    """Writes each note to the releases topic of its shard."""
    if given:
        with run.clients.needing(f"Write on topic {', '.join(_releases_topics(run, given))}"):
            _send(run.clients, [(run.settings.of_shard(n).releases_topic, one) for n, one in given])


def _releases_topics(run: TopicRun, given: Sequence[tuple[int, object]]) -> list[str]:
    topics = sorted({run.settings.of_shard(shard).releases_topic for shard, _ in given})
    existing(run.clients, topics, "Set --group and --shards as for `firstcopy run`.", run.cluster)
    return topics


def _send(clients: Clients, requests: Sequence[tuple[str, ActionRequest | Refused]]) -> None:
    results: list[KafkaError | None] = []
    # A request that arrives twice does no harm, and an idempotent producer hides a missing ACL.
    producer = clients.producer({"enable.idempotence": False})
    for topic, request in requests:
        value = encode_action(request)
        producer.produce(topic, value, None, 0, lambda error, _: results.append(error))
    if producer.flush(3 * DEADLINE):
        results.append(KafkaError(KafkaError._TIMED_OUT, "the request was not taken"))
    if error := next(filter(None, results), None):
        raise KafkaException(error)
