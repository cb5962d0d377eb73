"""Edits and deletes."""

import random

from tests.kafka.stories import outputs_of, story
from tests.support.cluster import Message

COMPACTED = {"cleanup.policy": "compact"}
YEAR = 365 * 86_400_000


def latest(messages):
    table = {message.key: message.value for message in messages}
    return {key: value for key, value in table.items() if value is not None}


def test_clean_ends_as_a_compacted_input_does_for_every_kept_key(kafka, start, operator):
    generator = random.Random(5)
    topic = kafka.topic(3, COMPACTED)
    messages = []
    for _ in range(1500):
        event = story(generator.randrange(150), edit=generator.randrange(3))
        value = None if generator.random() < 0.2 else event | {"tenant": generator.choice("ab")}
        messages.append(Message(value, f"key-{generator.randrange(200)}"))
    kafka.produce(topic, messages)
    start(topic, scope="tenant").judges(len(messages))

    table, clean = latest(kafka.read(topic)), latest(kafka.read(f"{topic}.clean"))
    set_aside = {(m.key, m.value) for m in kafka.read(f"{topic}.duplicates")}
    assert len(clean) > 100
    assert clean.items() <= table.items()
    assert table.items() - clean.items() <= set_aside
    assert operator.config(f"{topic}.clean")["cleanup.policy"] == "compact"
    assert operator.config(f"{topic}.duplicates")["cleanup.policy"] == "delete"


def test_a_table_knows_events_by_key_and_for_ever(kafka, start):
    topic = kafka.topic(config=COMPACTED)
    kafka.produce(
        topic,
        [
            Message(story(1), "a", timestamp=YEAR),
            Message(story(1, edit=1), "b", timestamp=20 * YEAR),
            Message(story(1, edit=2), "a", timestamp=20 * YEAR),
            Message(None, "a", timestamp=20 * YEAR),
            Message(story(1, edit=3), "c", timestamp=20 * YEAR),
        ],
    )
    start(topic).judges(5)

    clean = kafka.read(f"{topic}.clean", count=4)
    assert [m.lineage["reason"] for m in clean] == ["new", "revision", "tombstone", "promoted"]
    assert clean[2].value is None
    duplicates = [m.lineage for m in kafka.read(f"{topic}.duplicates", count=2)]
    assert [(one["id"], one["original_id"]) for one in duplicates] == [("b", "a"), ("c", "b")]


def test_a_tombstone_in_a_stream_forgets_the_event_that_its_key_names(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [story(1), Message(None, "1.0"), story(1, edit=1)])
    start(topic).judges(3)

    reasons = [m.lineage["reason"] for m in kafka.read(*outputs_of(topic))]
    assert reasons == ["new", "tombstone", "new"]
