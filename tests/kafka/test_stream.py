"""Kafka in, clean and duplicates out."""

import json
import subprocess
import sys

import pytest
from confluent_kafka.admin import NewPartitions

from tests.kafka.stories import assert_exactly_once, feed, outputs_of, story, verdicts
from tests.support.cluster import Message, unique
from tests.support.processes import free_port, wait_for


def test_records_go_out_untouched_with_their_lineage(kafka, start):
    topic = kafka.topic()
    headers = [("trace", b"\x00\xff"), ("empty", None), ("trace", b"again")]
    forged = [("firstcopy.reason", b"forged"), ("firstcopy.error", b"forged")]
    kafka.produce(
        topic,
        [
            Message(story(1), b"", headers + forged, timestamp=1_700_000_000_000),
            Message(story(1, edit=1), None, forged + headers, timestamp=1_700_000_000_001),
        ],
    )
    start(topic)

    published = clean, duplicate = kafka.read(*outputs_of(topic), count=2)
    for sent, message in zip(kafka.read(topic), published, strict=True):
        assert (message.key, message.value) == (sent.key, sent.value)
        assert (message.timestamp, message.headers[:3]) == (sent.timestamp, headers)
    assert len(clean.headers) == 5
    assert clean.lineage == {"source": f"{topic}:0:0", "reason": "new"}
    assert duplicate.topic == f"{topic}.duplicates"
    lineage = duplicate.lineage
    assert abs(float(lineage.pop("similarity")) - 77 / 79) < 0.001
    assert lineage.pop("scheme").startswith("word:3")
    assert lineage.pop("original_time").startswith("2023-11-14T22:13:20")
    assert lineage == {
        "source": f"{topic}:0:1",
        "id": "1.1",
        "original_id": "1.0",
        "original_source": f"{topic}:0:0",
        "match": "near",
        "threshold": "0.7",
    }


def test_copies_are_found_across_partitions(kafka, start):
    topic = kafka.topic(6)
    kafka.produce(topic, feed(3000))
    start(topic).judges(3000)

    assert_exactly_once(kafka, topic)
    assert kafka.committed(f"firstcopy-{topic}", topic) == kafka.end_offsets(topic)


def test_one_partition_gives_the_verdicts_of_a_file(kafka, start, tmp_path):
    events = [message.value for message in feed(1500)]
    events += [events[0], story(1) | {"text": "An edit that replaces the story."}, {"id": "blank"}]
    source, clean, duplicates = (tmp_path / name for name in ("in", "clean", "duplicates"))
    source.write_text("".join(json.dumps(event) + "\n" for event in events))
    command = ["file", source, "--clean", clean, "--duplicates", duplicates]
    subprocess.run([sys.executable, "-m", "firstcopy", *command], check=True)
    topic = kafka.topic()
    kafka.produce(topic, events)
    start(topic).judges(len(events))

    assert [m.value for m in kafka.read(f"{topic}.clean")] == clean.read_bytes().splitlines()
    names = "id", "original_id", "match", "similarity"
    from_file = [json.loads(line)["lineage"] for line in duplicates.read_text().splitlines()]
    assert [[m.lineage[name] for name in names] for m in kafka.read(f"{topic}.duplicates")] == [
        [str(lineage[name]) for name in names] for lineage in from_file
    ]


def test_several_inputs_share_one_index(kafka, start):
    wire, blog, name = kafka.topic(), kafka.topic(2), unique()
    clean, duplicates, dead_letter = outputs_of(name)
    kafka.produce(wire, [story(1)])
    names = {"clean": clean, "duplicates": duplicates, "dead_letter": dead_letter, "group": name}
    start([wire, blog], **names).judges(1)
    kafka.produce(blog, [story(1, edit=1)])

    assert verdicts(kafka.read(clean, duplicates, count=2)) == {"1.0": "new", "1.1": "1.0"}


def test_a_new_partition_is_read_from_its_start(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [story(1)])
    start(topic).judges(1)
    kafka.admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    wait_for(lambda: len(kafka.end_offsets(topic)) == 2, "the new partition")
    kafka.produce(topic, [Message(story(1, edit=1), partition=1), Message(story(2), partition=1)])

    assert_exactly_once(kafka, topic)


def test_an_unreadable_record_does_not_stall_its_partition(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [Message(b"{not json", b"key", timestamp=1_700_000_000_000)])
    replica = start(topic).judges(1)  # although no event has proved the settings right
    kafka.produce(topic, [b"\xff", story(1)])
    replica.judges(3)

    clean, first, second = kafka.read(*outputs_of(topic))
    assert clean.json == story(1)
    assert (first.key, first.value, first.timestamp) == (b"key", b"{not json", 1_700_000_000_000)
    assert "JSON" in first.lineage["error"]
    assert second.lineage["source"] == f"{topic}:0:1"


@pytest.mark.parametrize(
    "settings",
    [{}, {"time": "at"}, {"scope": "tenant", "shards": 2, "shard": 0}],
    ids=["plain", "a time field", "shards"],
)
def test_a_registry_outage_commits_nothing_and_does_not_hinder_a_stop(
    kafka, start, caplog, settings
):
    topic = kafka.topic(2)
    kafka.produce(topic, [b"\0\0\0\0\1a record in schema 1"])
    registry = f"http://127.0.0.1:{free_port()}"
    replica = start(topic, format="registry", schema_registry=registry, **settings)
    replica.wait_for(lambda: "Registry" in caplog.text).stop()

    assert kafka.read(*outputs_of(topic)) == []
    assert kafka.committed(replica.settings.shard_group, topic) == {}


def test_a_transactional_input_drains_to_no_lag_without_its_aborted_records(kafka, start):
    topic = kafka.topic()
    producer = kafka.producer({"transactional.id": unique()})
    producer.init_transactions()
    replica = start(topic)
    for number, end in enumerate([producer.commit_transaction, producer.abort_transaction] * 2):
        producer.begin_transaction()
        producer.produce(topic, json.dumps(story(number)))
        producer.flush()
        end()

    replica.wait_for(lambda: kafka.committed(f"firstcopy-{topic}", topic) == {0: 8})
    replica.wait_for(lambda: replica.metric("input_lag_records") == 0)
    assert verdicts(kafka.read(*outputs_of(topic))) == {"0.0": "new", "2.0": "new"}


def test_offsets_that_retention_deleted_are_named_and_counted(kafka, start, operator, caplog):
    topic = kafka.topic()
    kafka.produce(topic, [story(0)])
    start(topic).judges(1).stop()
    kafka.produce(topic, map(story, range(1, 6)))
    operator.delete_records(topic, before=4)
    replica = start(topic).judges(2)

    assert f"lost offsets 1 to 3 of {topic}:0" in caplog.text
    assert replica.metric("input_lost_records_total") == 3
    assert list(verdicts(kafka.read(f"{topic}.clean"))) == ["0.0", "4.0", "5.0"]


def test_a_rewind_publishes_kept_events_again_as_replays(kafka, start, operator):
    topic = kafka.topic()
    kafka.produce(topic, [story(1), story(1, edit=1)])
    start(topic).judges(2).stop()
    operator.reset_offsets(f"firstcopy-{topic}", topic, {0: 0})
    start(topic).judges(2)

    assert [m.lineage["reason"] for m in kafka.read(f"{topic}.clean")] == ["new", "replay"]
    assert [m.lineage["original_id"] for m in kafka.read(f"{topic}.duplicates")] == ["1.0"] * 2


def test_the_changelog_stands_in_for_offsets_that_kafka_has_forgotten(kafka, start, operator):
    topic = kafka.topic(2)
    kafka.produce(topic, feed(100))
    start(topic).judges(100).stop()
    operator.delete_group(f"firstcopy-{topic}")
    kafka.produce(topic, feed(100, first=1000))
    replica = start(topic, disk="new")
    replica.wait_for(
        lambda: kafka.committed(f"firstcopy-{topic}", topic) == kafka.end_offsets(topic)
    )

    assert_exactly_once(kafka, topic)


def test_a_changed_threshold_applies_to_what_was_kept_before(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [story(1)])
    start(topic, threshold=1).judges(1).stop()
    kafka.produce(topic, [story(1, edit=1)])
    start(topic, threshold=0.7).judges(1)

    assert_exactly_once(kafka, topic)
