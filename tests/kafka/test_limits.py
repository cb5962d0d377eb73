"""A record that an output topic would reject must neither loop nor vanish."""

import json
import random
import time

import pytest

from tests.kafka.stories import assert_exactly_once, feed, outputs_of, story, verdicts
from tests.kafka.wire import produce_with_header_name
from tests.support.cluster import Message

HOUR = 3_600_000
ANY_TIME = {"message.timestamp.after.max.ms": 2**63 - 1, "retention.ms": -1}


def padded(event, size):
    return json.dumps(event | {"padding": ""})[:-2].ljust(size - 2) + '"}'


def test_topics_that_we_create_take_whatever_the_input_does(kafka, start, operator):
    topic = kafka.topic(config=ANY_TIME)
    kafka.produce(
        topic,
        [
            Message(story(1), timestamp=1),
            Message(story(2), timestamp=4_102_444_800_000),
            Message(story(3), timestamp=-1),
            padded(story(4), 1_048_400),
            padded(story(4, edit=1), 1_048_400),
        ],
        {"message.max.bytes": 2**21},
    )
    # The input's limit applies after compression.
    squeezed = {"message.max.bytes": 2**23, "compression.type": "zstd"}
    kafka.produce(topic, [padded(story(5), 5_000_000)], squeezed)
    start(topic).judges(6)

    assert_exactly_once(kafka, topic)
    assert [operator.config(name)["retention.ms"] for name in outputs_of(topic)] == ["-1"] * 3


def test_every_size_around_the_limit_advances_the_partition(kafka, start):
    topic = kafka.topic()
    for name in outputs_of(topic):
        kafka.topic(name=name, config={"max.message.bytes": 4096})
    sizes = range(3300, 4200, 5)
    events = [padded(story(size, edit=edit), size) for size in sizes for edit in (0, 1)]
    kafka.produce(topic, [Message(event, b"key", [("née", b"x" * 20)]) for event in events])
    replica = start(topic).judges(len(events))

    published = {m.lineage["source"]: m for m in kafka.read(*outputs_of(topic))}
    assert len(published) == len(events)
    assert replica.metric("transactions_total", result="failed") == 0
    for sent in kafka.read(topic):
        message = published[sent.source]
        if "pointer" in message.lineage:
            assert message.json == {"source": sent.source}
            assert "too large" in message.lineage["error"]
        else:
            assert message.value == sent.value
        if original := message.lineage.get("original_source"):
            assert published[original].topic == f"{topic}.clean"
    assert {message.topic for message in published.values()} == set(outputs_of(topic))


def test_random_bytes_fit_a_topic_that_the_broker_compresses(kafka, start):
    topic = kafka.topic()
    config = {"max.message.bytes": 1_000_000, "compression.type": "gzip"}
    kafka.topic(name=f"{topic}.dead-letter", config=config)
    noise = random.Random(1).randbytes(1_000_000)
    junk = [noise[:size] for size in range(998_400, 999_900, 100)]
    kafka.produce(topic, [story(1), *junk], {"message.max.bytes": 2**21})
    start(topic).judges(1 + len(junk))

    assert {"pointer" in m.lineage for m in kafka.read(f"{topic}.dead-letter")} == {True, False}


def test_random_bytes_up_to_the_limit_do_not_grow_in_our_compression(kafka, start):
    topic = kafka.topic()
    kafka.topic(name=f"{topic}.dead-letter", config={"max.message.bytes": 1_000_000})
    noise = random.Random(1).randbytes(1_000_000)
    junk = [noise[:size] for size in range(999_500, 999_900, 20)]
    kafka.produce(topic, [story(1), *junk], {"message.max.bytes": 2**21})
    start(topic).judges(1 + len(junk))

    assert {"pointer" in m.lineage for m in kafka.read(f"{topic}.dead-letter")} == {True, False}


def test_what_clean_cannot_take_is_a_whole_dead_letter_and_no_original(kafka, start):
    topic = kafka.topic()
    kafka.topic(name=f"{topic}.clean", config={"max.message.bytes": 4096})
    kafka.produce(topic, [padded(story(1), 5000), story(1, edit=1)])
    start(topic).judges(2)

    clean, letter = kafka.read(*outputs_of(topic))
    assert verdicts([clean]) == {"1.1": "new"}
    assert letter.value.decode() == padded(story(1), 5000)
    assert f"too large for topic {topic}.clean" in letter.lineage["error"]


@pytest.mark.parametrize(
    ("config", "key", "shift", "cause"),
    [
        ({"message.timestamp.after.max.ms": HOUR}, b"key", 2 * HOUR, "timestamp"),
        ({"message.timestamp.before.max.ms": HOUR}, b"key", -2 * HOUR, "timestamp"),
        ({"cleanup.policy": "compact"}, None, 0, "no key"),
    ],
)
def test_a_record_that_all_outputs_reject_is_a_dead_letter_stamped_now(
    kafka, start, config, key, shift, cause
):
    topic, now = kafka.topic(config=ANY_TIME), int(time.time() * 1000)
    for name in outputs_of(topic):
        kafka.topic(name=name, config=config)
    kafka.produce(topic, [Message(story(1), key, timestamp=now + shift), Message(story(2), b"key")])
    start(topic).judges(2)

    clean, letter = kafka.read(*outputs_of(topic))
    assert (clean.json, letter.json) == (story(2), story(1))
    assert cause in letter.lineage["error"]
    assert now <= letter.timestamp < now + HOUR


def test_a_limit_that_is_lowered_under_a_running_owner_is_heeded(kafka, start, operator):
    topic = kafka.topic()
    replica = start(topic).becomes("owner")
    operator.configure(f"{topic}.clean", "max.message.bytes", "4096")
    # It must not compress to less than the limit, or the broker could take it before we know.
    noise = random.Random(1).randbytes(10_000).hex()
    kafka.produce(topic, [story(1) | {"padding": noise}, story(2)])
    replica.judges(2)

    clean, letter = kafka.read(*outputs_of(topic))
    assert (clean.json["id"], letter.json["id"]) == ("2.0", "1.0")


def test_a_header_name_that_is_not_utf8_is_a_dead_letter(kafka, start):
    topic = kafka.topic()
    produce_with_header_name(kafka, topic, json.dumps(story(1)).encode(), b"\xff\xfe")
    kafka.produce(topic, [story(2)])
    start(topic).judges(2)

    clean, letter = kafka.read(*outputs_of(topic))
    assert (clean.json, letter.json) == (story(2), story(1))
    assert "header" in letter.lineage["error"]


def test_a_backfill_older_than_an_outputs_retention_is_warned_of(kafka, start, caplog):
    topic = kafka.topic(config=ANY_TIME)
    kafka.topic(name=f"{topic}.clean", config={"retention.ms": 24 * HOUR})
    kafka.produce(topic, [Message(story(1), timestamp=1_000_000_000_000)])
    start(topic).judges(1)

    assert f"older than the retention of topic {topic}.clean" in caplog.text


def test_a_delta_larger_than_a_changelog_record_is_split_and_restored(kafka, start):
    topic = kafka.topic()
    small = {"max.message.bytes": 2048, "retention.ms": -1}
    changelog = kafka.topic(name=f"firstcopy-{topic}.changelog", config=small)
    kafka.produce(topic, feed(300))
    start(topic).judges(300).stop()
    kafka.produce(topic, [story(number, edit=9999) for number in range(150)])
    start(topic, disk="new").judges(150)

    assert len(kafka.read(changelog)) > 40
    assert_exactly_once(kafka, topic)
