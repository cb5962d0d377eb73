"""The commands beside the real service, through what can happen to it."""

import itertools
import json
import threading
import time

from firstcopy.kafka.shards import shard_of_scope
from tests.kafka.wire import produce_with_header_name
from tests.lineage.helpers import Topics, configure, copy, story
from tests.support.broker import Broker
from tests.support.cluster import Message
from tests.support.processes import wait_for


def ask(run, *events):
    """Leaves requests while no owner runs."""
    for which in events:
        assert run.json("release", which, "--wait", 0, status=3)["result"] == "pending"


def answers(run, count):
    topic = f"{run.group}.releases"

    def found():
        notes = [m.json for m in run.kafka.read(topic) if b'"answer"' in m.value]
        return len(notes) >= count and [(note["result"], note["cause"]) for note in notes]

    return wait_for(found, f"{count} answers")


def test_a_release_is_published_once_whatever_happens(topics, serve):
    run = topics("--window", "1h")
    now = int(time.time() * 1000)
    early = now - 86_400_000
    feed = (story(1), copy(1), story(2), copy(2))
    run.produce(*(Message(event, event["id"], [("trace", b"1")], early) for event in feed))
    first = run.drained_by(serve(run))

    assert run.run("release", "copy-1").stdout.startswith("Released.")
    [released], [arrived] = run.released(), run.kafka.read(run.input)[1:2]
    assert (released.key, released.value, released.timestamp) == (b"copy-1", arrived.value, early)
    assert released.headers[0] == ("trace", b"1")
    assert released.lineage == {"source": arrived.source, "reason": "released"}
    assert run.json("release", arrived.source)["result"] == "already_clean"

    run.produce(Message(copy(1, "third"), timestamp=early))
    run.drained_by(first)
    assert [each["id"] for each in run.json("explain", "copy-1")["events"][0]["copies"]] == [
        "third"
    ]
    assert run.json("audit")["released"] == 1

    # The window passes, clean forgets, and another replica with an empty disk takes over.
    run.produce(*map(story, range(100, 400)))
    run.drained_by(first).stop()
    run.trim(run.clean, run.kafka.end_offsets(run.clean))
    run.kafka.produce(f"{run.group}.releases", ["stray", {"type": "request"}])
    serve(run)
    outcome = run.json("release", "copy-1")
    assert (outcome["result"], outcome["cause"]) == ("already_clean", "it was released before")
    assert run.json("release", "copy-2")["result"] == "released"
    assert [message.json["id"] for message in run.released()] == ["copy-2"]
    assert run.json("audit")["unchecked"].keys() == {"retention"}


def test_audit_takes_offsets_that_kafka_has_expired_from_the_changelog(topics, serve):
    run = topics(partitions=20)  # so many that a change has only the offsets that moved
    run.produce(Message(story(1), partition=0), Message(story(2), partition=0))
    service = run.drained_by(serve(run))
    for number in range(3, 15):  # commits in which the first partition is idle
        run.produce(Message(story(number), partition=1))
        run.drained_by(service)
    service.stop()
    run.produce(Message(story(20), partition=0))
    run.kafka.admin.delete_consumer_groups([run.group])[run.group].result()

    for remembered in ({}, {1: 12}):
        if remembered:
            run.move_offsets(remembered)
        report = run.json("audit")
        assert (report["records"], report["unchecked"], report["input"]["lag"]) == (14, {}, 1)
    run.clean = run.kafka.topic(2)
    assert ("missing", f"{run.input}:0:0") in run.breaches()


def test_requests_wait_for_an_owner_which_sees_what_came_since(topics, serve):
    run = topics(partitions=3)
    run.produce(*map(story, range(1, 9)))
    service = run.drained_by(serve(run))
    run.produce(*map(copy, range(1, 9)))
    run.produce(story(20, "copy-5"), copy(1, "copy-6"), Message(None, "copy-7"))
    run.drained_by(service).stop()
    source = {m.key.decode(): m.source for m in reversed(run.kafka.read(run.input))}

    for id, cause in {"copy-5": "edited", "copy-6": "edited", "copy-7": "deleted"}.items():
        assert f"it was {cause} by" in run.json("release", source[id], status=1)["cause"]
    assert "deleted" in run.json("release", "copy-7", status=1)["cause"]

    ask(run, "copy-1", "copy-1", "copy-2", "copy-3", "copy-4")
    elsewhere = (int(source["copy-3"].split(":")[1]) + 1) % 3
    run.produce(Message(None, "copy-2"), Message(copy(8, "copy-3"), None, None, 1, elsewhere))
    run.produce(copy(4))  # a resend changes nothing
    service.start()
    results = [(result, cause.split(" by ")[0]) for result, cause in answers(run, 5)]
    assert results == [
        ("released", ""),
        ("already_clean", "it was released before"),
        ("refused", "it was deleted"),
        ("refused", "it was edited"),
        ("released", ""),
    ]
    assert sorted(m.json["id"] for m in run.released()) == ["copy-1", "copy-4"]

    # Once the input has forgotten them all, the outputs still tell.
    run.drained_by(service)
    run.trim(run.input, run.kafka.end_offsets(run.input))
    assert "it was edited by" in run.json("release", source["copy-6"], status=1)["cause"]
    assert run.json("explain", "copy-8")["events"][0]["original"]["diff"]
    assert run.json("release", "copy-8")["result"] == "released"
    report = run.json("audit")
    assert (report["unchecked"].keys(), report["similarities"]) == ({"retention"}, 10)
    assert "in 3 partitions: removed by retention" in run.run("audit").stdout
    run.trim(run.clean, {0: 1, 1: 1, 2: 1})
    assert "too old to tell" in run.json("release", "copy-6", status=1)["cause"]


def test_a_rewind_is_no_breach_but_excuses_only_itself(topics, serve):
    run = topics("--mode", "tag")
    feed = [story(1), story(2), copy(1), Message("not JSON"), {"id": "photo"}, story(3, "story-2")]
    run.produce(*feed)
    service = run.drained_by(serve(run))
    assert run.json("audit")["unchecked"] == {}
    assert run.json("release", "copy-1")["cause"] == "--mode tag put it there"
    service.stop()

    run.move_offsets({0: 1})
    assert run.json("audit")["unchecked"] == {"uncommitted": 5}
    run.settings = ()  # the trial is over
    run.produce(copy(1, "later"))
    service = run.drained_by(serve(run))
    service.stop()
    assert run.json("audit")["unchecked"] == {"rewind": 5}

    ask(run, "later")
    run.move_offsets({0: 6})
    service.start()
    [_, (result, cause)] = answers(run, 2)
    assert (result, cause.partition(".")[0]) == ("refused", "the input was rewound")

    first, *_ = run.kafka.read(run.clean)
    run.kafka.produce(run.clean, [first])
    run.kafka.produce(run.dead_letter, run.kafka.read(run.dead_letter)[:1])
    assert run.breaches() == {("doubled", f"{run.input}:0:{offset}") for offset in (0, 3)}


def test_a_backlog_that_was_skipped_on_purpose_is_reported_and_no_breach(topics, serve):
    run = topics()
    run.produce(story(1), story(2), story(3), copy(3))
    run.move_offsets({0: 2})
    run.drained_by(serve(run))
    assert run.json("audit")["unchecked"] == {"skipped": 2}


def test_beside_shards_that_are_at_work(topics, serve):
    run = topics("--scope", "site", "--time", "at", "--shards", "2", partitions=3)
    sites = [f"site-{number}" for number in range(6)]
    run.produce(*(Message(make(0, site=s), s) for s in sites for make in (story, copy)))
    run.produce(*(story(0, "late", site=site, at="no time") for site in sites))
    run.drained_by(serve(run, "--shard", "0"), f"{run.group}.0-of-2")
    alone = run.json("audit")  # the other shard has yet to start
    assert 0 < alone["records"] < alone["input"]["lag"] == 18
    run.drained_by(serve(run, "--shard", "1"), f"{run.group}.1-of-2")

    duplicates, stopping = run.kafka.read(run.duplicates), threading.Event()

    def feed():
        producer = run.kafka.producer({"transactional.id": run.input})
        producer.init_transactions()
        for seed in itertools.takewhile(lambda _: not stopping.wait(0.02), itertools.count(1)):
            producer.begin_transaction()
            for site, make in itertools.product(sites, (story, copy)):
                producer.produce(run.input, json.dumps(make(seed, site=site)))
            producer.flush()
            producer.commit_transaction() if seed % 5 else producer.abort_transaction()

    def audit_has_grown():
        reports.append(run.json("audit"))
        assert reports[-1]["unchecked"].keys() <= {"uncommitted"}
        return reports[-1]["records"] > reports[-2]["records"]

    reports, feeder = [run.json("audit")], threading.Thread(target=feed)
    feeder.start()
    try:
        for site in {shard_of_scope(site, 2): site for site in sites}.values():
            [duplicate] = [m for m in duplicates if m.key == site.encode()]
            assert run.json("release", duplicate.lineage["source"])["result"] == "released"
            wait_for(audit_has_grown, "more records", 60)
    finally:
        stopping.set()
        feeder.join()
    assert reports[-1]["released"] == 2


def test_shards_that_read_their_own_partitions(topics, serve):
    run = topics("--scope", "@key", "--shards", "2", "--partitioned-by-scope", partitions=2)
    feed = [story(1), copy(1), "not JSON"]
    run.produce(*(Message(value, f"site-{n}", partition=n) for n in (0, 1) for value in feed))
    service = serve(run, "--shard", "1")
    service.wait_for(lambda: run.committed(f"{run.group}.1-of-2").get(1) == 3)
    assert run.json("release", f"{run.input}:1:1")["result"] == "released"
    report = run.json("audit")
    assert (report["records"], report["input"]["lag"], report["unchecked"]) == (3, 3, {})


def test_odd_records_are_no_breach_and_odd_requests_publish_nothing(topics, serve):
    run = topics()
    strict = {"cleanup.policy": "compact", "max.message.bytes": 4000}
    for name in (run.clean, run.duplicates, run.dead_letter):
        run.kafka.topic(1, strict | {"message.timestamp.before.max.ms": 86_400_000}, name=name)
    forged = [("firstcopy.source", b"elsewhere:0:0"), ("trace", None)]
    run.produce(
        Message(story(1), "kept", forged),
        Message(copy(1), "copy", forged),
        Message(story(2)),
        Message(story(3), "old", timestamp=1),
        story(4, padding="x" * 5000),
    )
    produce_with_header_name(run.kafka, run.input, json.dumps(story(5)).encode(), b"\xff")
    run.drained_by(serve(run))
    report = run.json("audit")
    assert (report["dead_letter"], report["unchecked"]) == (4, {})

    request = {"type": "request", "source": f"{run.input}:0:1", "digest": "", "checked": {}}
    places = [f"{run.input}:0:1", f"{run.duplicates}:0:0", f"{run.duplicates}:0:9", "", "a:b:1"]
    requests = [request | {"id": place, "location": place} for place in places]
    run.kafka.produce(f"{run.group}.releases", requests)
    assert {result for result, _ in answers(run, len(places))} == {"refused"}
    assert run.released() == []


def test_a_table_that_kafka_compacts(tmp_path, serve):
    eager = {"cleanup.policy": "compact", "segment.ms": 100, "delete.retention.ms": 0}
    eager["min.cleanable.dirty.ratio"] = 0
    with Broker(tmp_path / "kafka", {"log.cleaner.backoff.ms": 100}) as kafka:
        run = Topics(kafka, kafka.topic(1, eager | {"min.compaction.lag.ms": 3_600_000}))
        kafka.topic(1, eager, name=run.clean)
        run.produce(*map(story, (1, 2, 3, 5)), *map(copy, (1, 2, 3, 5)))
        service = run.drained_by(serve(run))
        run.json("block", "story-1")  # or else its copy would be promoted, as that of story-5 is
        run.produce(Message(None, "story-1"), story(4, "story-2"), Message(None, "copy-3"))
        run.produce(Message(None, "story-5"))
        run.drained_by(service)
        run.json("block", "story-1", "--lift")

        def compacted(topic, *gone):
            run.produce({"id": "filler"})  # only a closed segment is compacted
            return not {m.key for m in kafka.read(topic)} & set(gone)

        wait_for(lambda: compacted(run.clean, b"story-1"), "the compaction of clean")
        report = run.json("audit")
        assert ("compaction" in report["unchecked"], report["promoted"]) == (True, 1)
        assert [each["id"] for each in report["orphans"]["listed"]] == ["copy-1"]

        configure(kafka, run.input, "min.compaction.lag.ms", "0")
        wait_for(lambda: compacted(run.input, b"story-1", b"copy-3"), "the compaction of the input")
        run.drained_by(service)
        [orphan] = run.json("audit")["orphans"]["listed"]
        assert (orphan["id"], orphan["deleted_by"]) == ("copy-1", None)
        assert "edited or deleted" in run.json("release", "copy-3", status=1)["cause"]
        assert run.json("release", "copy-1")["result"] == "released"
        assert run.json("audit")["orphans"]["count"] == 0
