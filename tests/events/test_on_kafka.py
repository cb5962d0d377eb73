"""The formats and envelopes of docs/input.md, through `firstcopy run` on a real broker."""

import re
from pathlib import Path

import pytest

from tests.events.helpers import COPY, OTHER, STORY
from tests.support.cluster import Message

DOC = Path(__file__).parents[2] / "docs" / "input.md"
MOMENT = 1_709_649_000_000


@pytest.fixture
def documented(tmp_path):
    def config(name):
        """The doc's example that starts with the comment `# name`, as flags."""
        (tmp_path / name).write_text(re.search(rf"# {name}\n(.*?)```", DOC.read_text(), re.S)[1])
        return "--config", str(tmp_path / name)

    return config


def values(messages):
    return [message.value for message in messages]


def test_three_formats_in_one_topic_through_an_outage(kafka, run_service, registry, write):
    original, other = write.avro({"id": "a", "text": STORY}), write.json({"id": "d", "text": OTHER})
    copies = [
        write.avro({"desk": "city", "id": "b", "body": COPY}),
        write.protobuf({"id": 3, "body": STORY.split(", ")}),
    ]
    topic = kafka.topic()
    kafka.produce(topic, [original, copies[0], original[:-9], copies[1], other])
    registry.failure, registry.credentials = 503, "desk:s3cret"
    flags = "--input", topic, "--format", "registry", "--schema-registry", registry.url
    env = {"FIRSTCOPY_SCHEMA_REGISTRY_OPTION": "basic.auth.user.info=desk:s3cret"}

    stopped = run_service(kafka, *flags, env=env)
    stopped.wait_for_log("Waiting for the Schema Registry")
    assert stopped.stop() == 0

    service = run_service(kafka, *flags, env=env)
    service.wait_for_log("Waiting for the Schema Registry")
    registry.failure = None
    assert values(kafka.read(f"{topic}.clean", count=2)) == [original, other]
    duplicates = kafka.read(f"{topic}.duplicates", count=2)
    assert values(duplicates) == copies
    assert [(d.lineage["id"], d.lineage["original_id"]) for d in duplicates] == [
        ("b", "a"),
        ("3", "a"),
    ]
    [dead] = kafka.read(f"{topic}.dead-letter", count=1)
    assert dead.value == original[:-9]
    assert "not valid Avro" in dead.lineage["error"]
    assert "s3cret" not in stopped.log + service.log


def structured(name, time, text):
    envelope = {
        "specversion": "1.0",
        "type": "story.published",
        "source": "/desk",
        "id": f"e-{name}",
    }
    return envelope | {"subject": name, "time": time, "data": {"title": "Ferries", "body": text}}


def binary(name, time, text):
    envelope = structured(name, time, text)
    data = envelope.pop("data")
    return Message(data, headers=[(f"ce_{key}", value.encode()) for key, value in envelope.items()])


@pytest.mark.parametrize("envelope", [structured, binary])
def test_cloudevents(kafka, run_service, documented, envelope):
    topic = kafka.topic()
    stories = [("a", "03-05", STORY), ("b", "03-06", COPY), ("c", "09-01", COPY)]
    kafka.produce(topic, [envelope(n, f"2024-{day}T14:30:00Z", text) for n, day, text in stories])
    run_service(kafka, "--input", topic, *documented(f"cloudevents-{envelope.__name__}.yaml"))
    first, second, outside_the_window = values(kafka.read(topic))
    assert values(kafka.read(f"{topic}.clean", count=2)) == [first, outside_the_window]
    [duplicate] = kafka.read(f"{topic}.duplicates", count=1)
    assert duplicate.value == second
    expected = {"id": "b", "original_id": "a", "original_time": "2024-03-05T14:30:00.000Z"}
    assert expected.items() <= duplicate.lineage.items()


def change(operation, row, text):
    def state(body):
        return body and {"id": row, "title": "Ferries", "body": body}

    before = state(STORY if operation in "ud" else None)
    source = {"connector": "postgresql", "table": "articles", "ts_ms": MOMENT}
    payload = {"before": before, "after": state(text), "source": source, "op": operation}
    return Message({"schema": {"type": "struct"}, "payload": payload}, key=f'{{"id":{row}}}')


def test_debezium(kafka, run_service, documented):
    topic = kafka.topic()
    changes = [
        change("c", 1, STORY),
        change("c", 2, STORY),
        change("u", 1, COPY),
        change("d", 1, None),
        Message(None, key='{"id":1}'),
        change("c", 3, COPY),
    ]
    kafka.produce(topic, changes)
    run_service(kafka, "--input", topic, *documented("debezium.yaml"))
    inputs, clean = kafka.read(topic), kafka.read(f"{topic}.clean", count=5)
    assert values(clean) == values(inputs[:1] + inputs[2:])
    assert [m.lineage["reason"] for m in clean] == [
        "new",
        "revision",
        "unchecked",
        "tombstone",
        "new",
    ]
    [duplicate] = kafka.read(f"{topic}.duplicates", count=1)
    assert (duplicate.value, duplicate.lineage["original_id"]) == (inputs[1].value, '{"id":1}')
    assert duplicate.lineage["original_time"] == "2024-03-05T14:30:00.000Z"
