"""One real run, whose outputs are copied to new topics with something wrong in them."""

from copy import copy as clone
from dataclasses import replace

import pytest

from tests.lineage.helpers import Topics, configure, copy, story
from tests.support.cluster import Message
from tests.support.service import Service


def at(partition, value, key=None):
    return Message(value, key, [("trace", b"abc")], partition=partition)


OUTPUTS = ("clean", "duplicates", "dead_letter")
FEED = [
    at(0, story(1)),
    at(0, story(2)),
    at(0, copy(1)),
    at(0, "not JSON"),
    at(0, story(3)),
    at(0, copy(3)),
    at(0, story(4)),
    at(1, story(5), "story-5"),
    at(1, copy(5), "copy-5"),
    at(1, story(6), "story-6"),
    at(1, None, "story-5"),
    at(1, story(7), "story-6"),
]


@pytest.fixture(scope="module")
def run(kafka, tmp_path_factory):
    run = Topics(kafka, kafka.topic(2))
    run.produce(*FEED)
    service = Service(tmp_path_factory.mktemp("service"), *run.arguments).start()
    try:
        run.drained_by(service).stop()
    finally:
        service.kill()
    run.records = {name: kafka.read(getattr(run, name)) for name in OUTPUTS}
    return run


class Forgery:
    """Records are named by their source's partition and offset, such as "0:2"."""

    def __init__(self, run):
        self.run = clone(run)
        self.records = {name: list(records) for name, records in run.records.items()}

    def source(self, name):
        return f"{self.run.input}:{name}"

    def find(self, name):
        return next(
            (records, index)
            for records in self.records.values()
            for index, record in enumerate(records)
            if record.lineage.get("source") == self.source(name)
        )

    def remove(self, name):
        records, index = self.find(name)
        return records.pop(index)

    def change(self, name, **fields):
        records, index = self.find(name)
        records[index] = self.changed(records[index], **fields)

    def repeat(self, name, output=None, **fields):
        records, index = self.find(name)
        (self.records[output] if output else records).append(self.changed(records[index], **fields))

    def changed(self, record, lineage=(), **fields):
        ours = {f"firstcopy.{name}": text for name, text in dict(lineage).items()}
        headers = [pair for pair in (dict(record.headers) | ours).items() if pair[1] is not None]
        return replace(record, **{"headers": headers} | fields)

    def publish(self, config=None, partitions=2, also=()):
        run = self.run
        for name, records in self.records.items():
            if records != run.records[name] or name in also:
                setattr(run, name, run.kafka.topic(partitions, config))
                run.kafka.produce(getattr(run, name), records)
        return run


def test_a_healthy_run_passes_and_commits_nothing(run):
    before = run.kafka.committed(run.group, run.input)
    report = run.json("audit")
    counted = ("records", "clean", "duplicates", "dead_letter", "similarities", "unchecked")
    assert [report[name] for name in counted] == [12, 8, 3, 1, 3, {}]
    assert run.kafka.committed(run.group, run.input) == before == {0: 7, 1: 5}


def test_a_duplicate_whose_original_was_deleted_is_listed(run):
    assert run.json("audit")["orphans"]["listed"] == [
        {
            "source": f"{run.input}:1:1",
            "id": "copy-5",
            "original_source": f"{run.input}:1:0",
            "original_id": "story-5",
            "deleted_by": f"{run.input}:1:3",
        }
    ]
    assert "1 duplicate whose original has since been deleted" in run.run("audit").stdout


def move_to_the_end(forgery):
    forgery.records["clean"].append(forgery.remove("0:1"))


TAMPERING = {
    "kept record lost": (lambda f: f.remove("0:1"), {"missing": "0:1"}),
    "last record lost": (lambda f: f.remove("0:6"), {"missing": "0:6"}),
    "tombstone lost": (lambda f: f.remove("1:3"), {"missing": "1:3"}),
    "duplicate lost": (lambda f: f.remove("0:2"), {"missing": "0:2"}),
    "dead letter lost": (lambda f: f.remove("0:3"), {"missing": "0:3"}),
    "original lost": (lambda f: f.remove("0:0"), {"missing": "0:0", "original": "0:2"}),
    "kept twice": (lambda f: f.repeat("0:1"), {"doubled": "0:1"}),
    "last duplicate twice": (lambda f: f.repeat("0:5"), {"doubled": "0:5"}),
    "dead letter twice": (lambda f: f.repeat("0:3"), {"doubled": "0:3"}),
    "in both outputs": (lambda f: f.repeat("0:2", "clean"), {"doubled": "0:2"}),
    "posing as a replay": (
        lambda f: f.repeat("0:1", lineage={"reason": "replay"}),
        {"doubled": "0:1"},
    ),
    "posing as tagged": (
        lambda f: f.repeat("0:2", "clean", lineage={"reason": "near"}),
        {"doubled": "0:2"},
    ),
    "posing as released": (
        lambda f: f.repeat("0:2", "clean", lineage={"reason": "released"}),
        {"release": "0:2"},
    ),
    "value changed": (lambda f: f.change("0:1", value=story(9)), {"altered": "0:1"}),
    "tombstone given a value": (lambda f: f.change("1:3", value=b""), {"altered": "1:3"}),
    "key changed": (lambda f: f.change("0:2", key="other"), {"altered": "0:2"}),
    "timestamp changed": (lambda f: f.change("0:1", timestamp=5), {"altered": "0:1"}),
    "header lost": (
        lambda f: f.change("0:1", headers=f.run.records["clean"][1].headers[1:]),
        {"altered": "0:1"},
    ),
    "reordered": (move_to_the_end, {"reordered": "0:1"}),
    "past the input's end": (
        lambda f: f.repeat("0:1", lineage={"source": f.source("0:99")}),
        {"invented": "0:99"},
    ),
    "from no partition": (
        lambda f: f.repeat("0:1", lineage={"source": f.source("7:0")}),
        {"invented": "7:0"},
    ),
    "other similarity": (
        lambda f: f.change("0:2", lineage={"similarity": "0.99"}),
        {"similarity": "0:2"},
    ),
    "original is a duplicate": (
        lambda f: f.change("0:5", lineage={"original_source": f.source("0:2")}),
        {"original": "0:5"},
    ),
}


@pytest.mark.parametrize("name", TAMPERING)
def test_tampering_is_a_breach(run, name):
    forgery, (tamper, expected) = Forgery(run), TAMPERING[name]
    tamper(forgery)
    assert forgery.publish().breaches() == {(k, forgery.source(n)) for k, n in expected.items()}


def test_a_record_without_lineage_is_a_breach(run):
    forgery = Forgery(run)
    forgery.records["dead_letter"].append(Message(story(9), partition=0))
    forged = forgery.publish()
    assert forged.breaches() == {("invented", f"{forged.dead_letter}:0:1")}


def test_another_service_may_share_an_output(run):
    forgery = Forgery(run)
    forgery.repeat("0:1", lineage={"source": f"{run.kafka.topic()}:0:0"})
    assert forgery.publish().json("audit")["unchecked"] == {"other_input": 1}


def test_an_output_may_stamp_its_records(run):
    forged = Forgery(run).publish({"message.timestamp.type": "LogAppendTime"}, also=OUTPUTS)
    assert forged.json("audit")["unchecked"] == {}


def test_aborted_records_are_not_seen(run):
    forged = Forgery(run).publish(also=["clean"])
    producer = run.kafka.producer({"transactional.id": forged.clean})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(forged.clean, b"{}", partition=0)
    producer.flush()
    producer.abort_transaction()
    assert forged.json("audit")["passed"]


@pytest.mark.parametrize("partitions", [2, 5], ids=["as it was", "given more partitions"])
def test_retention_excuses_only_what_it_can_have_taken(run, partitions):
    def trimmed(*lost):
        forgery = Forgery(run)
        for name in lost:
            forgery.remove(name)
        forged = forgery.publish(partitions=partitions, also=OUTPUTS)
        forged.trim(forged.clean, {0: 2})
        forged.trim(forged.dead_letter, {0: 1})
        return forged

    report = trimmed().json("audit")
    assert (report["unchecked"], report["similarities"]) == ({"retention": 4}, 3)
    assert trimmed("0:6").breaches() == {("missing", f"{run.input}:0:6")}


def test_compaction_excuses_only_a_record_with_a_successor(run):
    def compacted(*lost):
        forgery = Forgery(run)
        for name in lost:
            forgery.remove(name)
        forged = forgery.publish()
        configure(run.kafka, forged.clean, "cleanup.policy", "compact")
        return forged

    assert compacted("1:0", "1:2", "1:3").json("audit")["unchecked"] == {"compaction": 4}
    assert compacted("1:4").breaches() == {("missing", f"{run.input}:1:4")}


@pytest.mark.parametrize(
    ("setting", "message"),
    [("--group", "has no offsets for the input"), ("--clean", "does not exist")],
)
def test_a_wrong_name_is_an_error_and_not_a_pass(run, setting, message):
    wrong = clone(run)
    wrong.settings = (setting, f"{run.input}.wrong")
    result = wrong.run("audit")
    assert result.exit_code == 2
    assert message in result.stderr


def test_explain_on_topics(run):
    [duplicate] = run.json("explain", "copy-1")["events"]
    [record] = [one for one in run.kafka.read(run.duplicates) if one.lineage["id"] == "copy-1"]
    assert duplicate["locations"] == [record.source]
    typo = copy(1)["text"].split()[40]
    assert [p["after"] for p in duplicate["original"]["diff"] if p["changed"]] == [f"{typo} "]
    kept, deleted = run.json("explain", "story-5")["events"]
    assert (kept["reason"], deleted["reason"]) == ("new", "tombstone")
    assert [each["id"] for each in kept["copies"]] == ["copy-5"]
    assert run.json("explain", f"{run.input}:0:3")["events"][0]["verdict"] == "dead_letter"
