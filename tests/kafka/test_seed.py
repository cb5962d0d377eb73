"""`firstcopy seed`, and the service after it."""

import json
import random
import threading
import time
from itertools import count

import pytest

from firstcopy.cli import corpus as command
from firstcopy.corpus.seed import SeedCounts, seeder
from firstcopy.corpus.seed.archive import for_files
from firstcopy.files.inputs import Inputs
from firstcopy.kafka.errors import timed_out
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings
from tests.lineage.helpers import Files, Topics, copy, story
from tests.support.cluster import Message

DAY = 86_400_000


@pytest.fixture(autouse=True)
def stopping(tmp_path, monkeypatch):
    """Stands in for the signals, and leaves this process as it is."""
    monkeypatch.chdir(tmp_path)
    event = threading.Event()
    monkeypatch.setattr(command, "stop_on_signal", lambda: event)
    monkeypatch.setattr(command, "tune_interpreter", lambda _: None)
    return event


@pytest.fixture
def small_batches(monkeypatch):
    whole = Inputs.__iter__

    def pieces(inputs):
        return (batch[at : at + 70] for batch in whole(inputs) for at in range(0, len(batch), 70))

    monkeypatch.setattr(Inputs, "__iter__", pieces)


def write(events, name="archive.jsonl"):
    with open(name, "w") as file:  # noqa: PTH123
        file.writelines(json.dumps(event) + "\n" for event in events)
    return name


def feed(size, seed=0):
    """Copies, edits and resends in three scopes, over twenty windows of a day."""
    chance, start = random.Random(seed), 1_700_000_000_000
    return [
        chance.choice([story, copy])(
            number // 4 + chance.randrange(40),
            f"id-{number - chance.choice([0, 0, 0, 9])}",
            site=f"site-{chance.randrange(3)}",
            at=start + number * 20 * DAY // size,
        )
        for number in range(size)
    ]


def set_aside(run, total):
    published = run.kafka.read(run.clean, run.duplicates, count=total)
    assert len(published) == total
    return {m.json["at"]: m.lineage["original_id"] for m in published if "match" in m.lineage}


@pytest.mark.parametrize("shards", [1, 2])
def test_half_seeded_and_half_streamed_is_one_run(kafka, start, stopping, small_batches, shards):
    events, given = feed(1000), {"scope": "site", "time": "at", "window": "1d"}
    flags = [f"--{name}={value}" for name, value in given.items()]
    lines = map(json.loads, Files(events, *flags).duplicates.read_text().splitlines())
    expected = {line["event"]["at"]: line["lineage"]["original_id"] for line in lines}
    run = Topics(kafka, kafka.topic(1), (*flags, "--shards", shards))
    run.produce(*events[500:])
    archives = write(events[:200], "first.jsonl"), write(events[200:500], "second.jsonl")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SeedCounts, "add", lambda *_: stopping.set())
        assert run.run("seed", *archives).exit_code == 130
    stopping.clear()
    assert "was interrupted" in start(run.input, shards=shards, shard=0, **given).refusal()
    done = run.run("seed", *archives)
    assert done.exit_code == 0, done.output
    assert "older than --window" in done.stderr
    assert kafka.read(run.clean, run.duplicates, run.dead_letter) == []

    for shard in range(shards):
        start(run.input, f"disk{shard}", shards=shards, shard=shard, **given)
    assert set_aside(run, 500) == {at: id for at, id in expected.items() if at >= events[500]["at"]}
    assert run.run("seed", *archives).stderr.count("Nothing new") == shards
    assert "already judged input" in run.run("seed", write([events[0]], "more.jsonl")).stderr

    duplicates = [m.lineage for m in kafka.read(run.duplicates)]
    of_seeded = [each for each in duplicates if ".jsonl" in each["original_source"]]
    assert run.json("audit")["unchecked"] == {"seeded": len(of_seeded)}
    assert "was seeded" in run.run("explain", of_seeded[0]["source"]).stdout
    [account] = run.json("explain", of_seeded[0]["original_source"])["events"]
    assert account["verdict"] == "seeded"
    assert of_seeded[0]["source"] in [each["source"] for each in account["copies"]]


def test_a_commit_of_unknown_outcome_is_neither_lost_nor_repeated(
    kafka, start, small_batches, monkeypatch
):
    run, commit, calls = Topics(kafka, kafka.topic(1)), seeder.Transactions.commit, count(1)

    def unreliable(*arguments):
        call = next(calls)
        position = None if call == 3 else commit(*arguments)
        if call in (1, 3):
            raise timed_out("no answer")
        return position

    monkeypatch.setattr(seeder.Transactions, "commit", unreliable)
    assert run.run("seed", write(map(story, range(200)))).exit_code == 0
    notes = [message.json["count"] for message in kafka.read(f"{run.group}.releases")]
    assert notes == [70, 140, 200, 200]
    replica = start(run.input)
    replica.wait_for(lambda: replica.metric("originals") == 200)


def test_an_archive_of_today_does_not_expire_an_old_backlog(kafka, start):
    run = Topics(kafka, kafka.topic(1))
    assert "count as of now" in run.run("seed", write(map(story, range(300)))).stderr
    old = int(time.time() * 1000) - 400 * DAY
    backlog = [*map(story, range(1000, 3000)), copy(1000)]
    run.produce(*(Message(event, timestamp=old) for event in backlog), copy(1))
    start(run.input).judges(2002)
    assert [m.json["id"] for m in kafka.read(run.duplicates)] == ["copy-1000", "copy-1"]


def test_a_replica_that_starts_meanwhile_waits_and_one_that_runs_is_left_alone(
    kafka, start, small_batches, monkeypatch
):
    run, replicas = Topics(kafka, kafka.topic(1)), []
    archive = write(map(story, range(150)))
    idle = start(run.input, "idle").becomes("owner")
    with monkeypatch.context() as patch:
        patch.setattr(seeder, "ELECTION_SECONDS", 1)
        assert "is running as group" in run.run("seed", archive).stderr
    assert idle.metric("takeovers_total") == 1
    idle.stop()

    def meanwhile(*_):
        if not replicas:
            run.produce(copy(149))
            replicas.append(start(run.input).becomes("standby"))

    monkeypatch.setattr(SeedCounts, "add", meanwhile)
    monkeypatch.setattr(seeder.Transactions, "must_be_replaced", lambda _: len(replicas) == 1)
    assert run.run("seed", archive).exit_code == 0
    replicas.append(None)
    replicas[0].judges(1)
    assert kafka.read(run.duplicates)[0].lineage["original_source"] == "archive.jsonl:150"


def test_keys_and_partitions_are_made_up_for(kafka, start):
    given = {"scope": "@key", "shards": 2, "partitioned_by_scope": True}
    run = Topics(kafka, kafka.topic(2), ("--scope=@key", "--shards=2", "--partitioned-by-scope"))
    archive = write([story(1, site="north"), story(2, site="south")])
    assert "--field @key=FIELD" in run.run("seed", archive).stderr
    assert run.run("seed", archive, "--field", "@key=site", "--shard", 1).exit_code == 0
    run.produce(*(Message(copy(n), s, partition=1) for n in (1, 2) for s in ("north", "south")))
    start(run.input, shard=1, **given).judges(4)
    found = [(m.json["id"], m.key) for m in kafka.read(run.duplicates)]
    assert found == [("copy-1", b"north"), ("copy-2", b"south")]


def test_what_is_refused_and_what_goes_on(kafka, operator):
    table = Topics(kafka, kafka.topic(1, {"cleanup.policy": "compact"}))
    run, archive = Topics(kafka, kafka.topic(1)), write([story(1), story(2)])
    assert "is compacted" in table.run("seed", archive).stderr
    assert "no text in" in run.run("seed", archive, "--text", "body").stderr
    assert kafka.partitions(run.clean) == kafka.partitions(table.clean) == []

    assert "Seeded 2 events" in run.run("seed", archive, f"./{archive}").stderr
    assert "seeded before" in run.run("seed", archive, "--title", "text").stderr
    write([story(1), story(2), copy(2), "no object"])
    grown = run.run("seed", archive).stderr
    assert ("1 duplicates of" in grown, "archive.jsonl:4:" in grown) == (True, True)
    for changed in ([story(1)], [story(n) for n in range(5)]):
        assert "seeded before" in run.run("seed", write(changed)).stderr
    operator.delete(f"{run.group}.changelog")
    assert "Seeded 5 events" in run.run("seed", archive).stderr


def test_an_archive_is_read_by_the_section_of_its_input():
    section = {"rss": {"id": "@key", "text": "description", "origin": "@header.site"}}
    topics = {"input": "rss", "inputs": section}
    stand_ins = {"@key": "guid", "@header.site": "site"}
    own = for_files(build_settings(ServiceSettings, topics), stand_ins).of_input("rss")
    assert (own.id, own.text, own.origin) == ("guid", ("description",), "site")
