"""Take-downs, on the real service."""

import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from firstcopy.actions.records import Lift, encode_action
from firstcopy.demo.cluster import in_process
from firstcopy.kafka import state
from firstcopy.kafka.service import Service
from firstcopy.kafka.shards import shard_of_scope
from firstcopy.lineage.actions import act
from firstcopy.lineage.actions.targets import Target
from firstcopy.lineage.reader import open_run
from firstcopy.settings.base import build_settings
from firstcopy.settings.tools import ToolSettings
from tests.actions import recorded
from tests.lineage.helpers import Topics, configure, copy, story
from tests.support.cluster import Message
from tests.support.processes import wait_for


def matches(run, count):
    """The last verdict of each id."""
    published = run.kafka.read(run.clean, run.duplicates, count=count)
    published.sort(key=lambda message: int(message.lineage["source"].split(":")[2]))
    return {
        m.json["id"]: m.lineage.get("match") or m.lineage["reason"] for m in published if m.value
    }


def test_a_block_holds_whatever_happens_until_it_is_lifted(kafka, start, tmp_path):
    run = Topics(kafka, kafka.topic(1), ("--window", "1h"))
    early = int(time.time() * 1000) - 86_400_000
    taken = story(1, title="Mayor in court")
    run.produce(*(Message(e, timestamp=early) for e in (taken, copy(1, "before"), story(2))))
    first = start(run.input, window="1h").judges(3)
    standby = start(run.input, "b", window="1h").becomes("standby")

    done = run.run("block", "story-1", "--who", "Ada\x1b[2J")
    assert done.stdout.startswith(f"Blocked. story-1 ({run.input}:0:0) is taken down")
    assert run.json("block", "story-1")["result"] == "already_blocked"
    standby.wait_for(lambda: standby.metric("blocks") == 1)
    run.produce(copy(1, "near"), story(3, "story-1"), copy(2))
    assert matches(run, 6) == {
        "story-1": "blocked", "before": "near", "story-2": "new", "near": "blocked", "copy-2": "new"
    }  # fmt: skip
    near, edit = (message.lineage for message in kafka.read(run.duplicates)[1:])
    assert (near["original_id"], edit["similarity"]) == ("story-1", "0.0")
    assert first.judges(6).metric("events_total", outcome="duplicate", reason="blocked") == 2

    words = ["Mayor", *taken["text"].split()[35:45]]
    for which in ("story-1", "before", "near"):
        shown = run.run("explain", which).stdout + run.run("explain", which, "--json").stdout
        assert "withheld" in shown
        assert not any(word in shown for word in words)
    assert "blocked by Ada\\x1b[2J at 20" in run.run("explain", "story-1").stdout
    notes = b"".join(message.value for message in kafka.read(f"{run.group}.releases"))
    assert not any(word.encode() in notes for word in words)
    for which in ("before", "near"):
        assert "story-1 is taken down" in run.json("release", which, status=1)["cause"]

    # The standby takes over, the window passes, and the changelog is trimmed.
    first.stop()
    for step in range(3):
        numbers = range(400 * step, 400 * step + 400)
        run.produce(*(Message(story(100 + n), timestamp=early + n * 20_000) for n in numbers))
        standby.judges(numbers.stop)
    changelog = f"{run.group}.changelog"
    standby.wait_for(lambda: kafka.read(changelog)[0].offset > 0, "a trimmed changelog")
    run.produce(copy(1, "after-failover"))
    standby.judges(1201).stop()
    shutil.rmtree(tmp_path / "b")
    run.produce(copy(1, "after-restore"))
    third = start(run.input, "b", window="1h").judges(1)
    found = matches(run, 1208)
    assert (found["after-failover"], found["after-restore"]) == ("blocked", "blocked")

    assert run.json("block", "story-1", "--lift", "--who", "Bo")["result"] == "lifted"
    assert run.json("block", "story-1", "--lift")["result"] == "not_blocked"
    assert run.json("release", "near", "--who", "Cy")["result"] == "released"
    assert run.json("explain", "near")["events"][0]["original"]["diff"]
    run.produce(copy(1, "after-lift"))
    third.judges(3)
    assert kafka.read(run.duplicates)[-1].lineage["original_id"] == "near"
    report = run.json("audit")
    assert (report["blocked"], report["blocks"], report["unchecked"]) == (4, [], {})
    done = [(a["result"], a["who"]) for a in report["actions"]["listed"] if a["time"] > early]
    assert [done[0], done[-2], done[-1]] == [
        ("blocked", "Ada\\x1b[2J"),
        ("lifted", "Bo"),
        ("released", "Cy"),
    ]


def test_a_block_asked_for_while_no_owner_runs_holds_for_the_backlog_and_a_rewind(kafka, start):
    run = Topics(kafka, kafka.topic(1))
    run.produce(story(1), story(2, "story-1"), Message(None, "story-1"), story(3), copy(3))
    start(run.input).judges(5).stop()
    run.produce(copy(1), copy(2))
    asked = run.json("block", "story-1", "--wait", 0, status=3)
    assert [each["result"] for each in asked["versions"]] == ["pending", "pending"]
    run.move_offsets({0: 0})
    start(run.input).judges(7)

    again = [m.lineage for m in kafka.read(run.duplicates)[1:] if m.lineage["match"] == "blocked"]
    pairs = [(each["source"][-1], each["original_source"][-1]) for each in again]
    assert pairs == [("0", "0"), ("1", "1"), ("5", "0"), ("6", "1")]
    assert run.json("audit")["unchecked"] == {"rewind": 5}
    assert "2 blocks in force" in run.run("audit").stdout

    [forged] = [m for m in kafka.read(run.duplicates) if m.json["id"] == "copy-3"][:1]
    forged.headers[:] = [(n, b"blocked" if n.endswith(".match") else v) for n, v in forged.headers]
    kafka.produce(run.duplicates, [forged])
    assert ("block", f"{run.input}:0:4") in run.breaches()


def test_blocks_and_releases_by_location_go_to_the_shard_of_each_scope(kafka, start):
    run = Topics(kafka, kafka.topic(1), ("--scope", "site", "--shards", "2"))
    sites = list({shard_of_scope(f"s{n}", 2): f"s{n}" for n in range(9)}.values())
    run.produce(*(make(n, site=s) for s in sites for n in (1, 2, 3) for make in (story, copy)))
    run.produce(Message(story(9, "copy-3", site=sites[0]), timestamp=1))
    replicas = [start(run.input, f"disk{n}", scope="site", shards=2, shard=n) for n in (0, 1)]
    published = kafka.read(run.clean, run.duplicates, count=13)
    assert "several scopes" in run.run("block", "story-1").stderr

    def targets(id):
        found = [m for m in published if m.json["id"] == id and m.timestamp > 1]
        found.sort(key=lambda message: sites.index(message.json["site"]))
        return [Target(m.lineage["source"], m.source) for m in found]

    values = {"bootstrap_servers": kafka.bootstrap_servers, "input": run.input}
    settings = build_settings(ToolSettings, values | {"scope": "site", "shards": 2})
    with open_run(settings, ()) as opened:

        def results(action, chosen):
            return [outcome.result for outcome in act(opened, action, chosen, "Ada", 60)]

        chosen = [*targets("copy-2"), *targets("copy-3"), *targets("story-2")[:1], Target("a:0:1")]
        assert results("release", chosen) == [
            "released", "released", "refused", "released", "already_clean", "refused"
        ]  # fmt: skip
        run.trim(run.input, kafka.end_offsets(run.input))  # the owner must look in clean
        assert results("block", targets("story-1")) == ["blocked", "blocked"]
        assert results("lift", targets("story-1")[1:]) == ["lifted"]
    assert sorted(replica.metric("blocks") for replica in replicas) == [0, 1]
    run.produce(*(copy(1, f"late-{n}", site=site) for n, site in enumerate([*sites, "other"])))
    found = matches(run, 19)
    assert [found[f"late-{n}"] for n in range(3)] == ["blocked", "near", "new"]


def test_what_cannot_be_blocked_is_refused_and_the_stream_goes_on(kafka, start):
    run = Topics(kafka, kafka.topic(1))
    long = {"id": "long", "text": " ".join(story(n)["text"] for n in range(20))}
    run.produce({"id": "photo"}, Message("not JSON"), long)
    replica = start(run.input).judges(3)
    releases = f"{run.group}.releases"
    configure(kafka, releases, "max.message.bytes", "4000")
    replica.wait_for(lambda: replica.metric("takeovers_total") == 2)
    stray = [{"type": "block", "id": "1", "source": "x"}, encode_action(Lift(id="2", source=""))]
    kafka.produce(releases, stray)

    causes = {"photo": "no text", f"{run.input}:0:1": "cannot be read", "long": "max.message.bytes"}
    for which, cause in causes.items():
        assert cause in run.json("block", which, status=1)["cause"]
    assert run.run("block", "nobody").exit_code == 2
    run.produce(story(1))
    assert replica.judges(4).metric("blocks") == 0


def test_actions_work_on_the_cluster_of_the_demo(tmp_path, monkeypatch):
    monkeypatch.setattr(state, "warm_up", lambda *_: None)
    stopping = threading.Event()
    with in_process(tmp_path) as demo, ThreadPoolExecutor(1) as thread:
        producer = demo.clients.producer({"allow.auto.create.topics": True})
        for event in (story(1), copy(1)):
            producer.produce("news", json.dumps(event), partition=0)
        producer.flush()
        service = Service(demo.settings, stopping, cluster=demo.admin)
        serving = thread.submit(service.run)
        given = demo.settings.model_dump(include={"bootstrap_servers", "input", "kafka_option"})
        try:
            with open_run(build_settings(ToolSettings, given), (), demo.admin) as run:
                [entry] = wait_for(lambda: next(iter(list(run.entries("duplicates"))), None))
                duplicate, original = Target("news:0:1", entry.location), Target("news:0:0")
                asked = [("block", original), ("release", duplicate), ("lift", original)]
                results = [act(run, a, [t], None, 60)[0].result for a, t in (*asked, asked[1])]
        finally:
            stopping.set()
            serving.result()
    assert results == ["blocked", "refused", "lifted", "released"]


def test_a_block_outlasts_the_changelog_and_ends_with_the_releases_topic(kafka, start, operator):
    run = Topics(kafka, kafka.topic(1))
    run.produce(story(1))
    replica = start(run.input).judges(1)
    run.json("block", "story-1")
    for number, (topic, verdict) in enumerate({"changelog": "blocked", "releases": "new"}.items()):
        replica.stop()
        operator.delete(f"{run.group}.{topic}")
        run.move_offsets(run.committed())
        run.produce(copy(1, topic))
        replica = start(run.input, topic).judges(1)
        assert matches(run, 2 + number)[topic] == verdict
    assert run.breaches() == {("block", f"{run.input}:0:1")}


def test_what_an_earlier_release_recorded_holds(kafka, start):
    run = Topics(kafka, kafka.topic(1))
    run.produce(*recorded.FEED)
    start(run.input, differences="ignore").judges(7).stop()  # as that release judged it
    notes = (recorded.HERE / "topic.jsonl").read_text().replace("TOPIC", run.input).splitlines()
    kafka.produce(f"{run.group}.releases", list(map(json.loads, notes)))
    run.produce(*recorded.STOPPED, *recorded.PASSING)
    start(run.input).judges(6).stop()
    stopped = {id for id, match in matches(run, 13).items() if match == "blocked"}
    assert stopped == {each["id"] for each in recorded.STOPPED}

    replica = start(run.input, "b").becomes("owner")
    assert sum(note.json["type"] == "measured" for note in kafka.read(f"{run.group}.releases")) == 2
    assert run.json("block", "story-1", "--lift")["result"] == "lifted"
    assert replica.metric("blocks") == 1
    assert run.json("release", "copy-1")["cause"] == "it was released before"


def test_two_topics_that_use_one_id_for_different_stories(kafka, start):
    wire, desk = kafka.topic(1), kafka.topic(1)
    run = Topics(kafka, wire, ("--input", f"{wire},{desk}", "--group", f"firstcopy-{wire}"))
    outputs = {"clean": run.clean, "duplicates": run.duplicates, "dead_letter": run.dead_letter}
    replica = start(f"{wire},{desk}", group=run.group, **outputs)
    sent = count(1)

    def verdict(topic, event):
        kafka.produce(topic, [Message(event, event["id"])])
        replica.judges(number := next(sent))
        published = kafka.read(run.clean, run.duplicates, count=number)
        [lineage] = [m.lineage for m in published if m.json == event]
        return lineage.get("match") or lineage["reason"]

    assert [verdict(wire, story(1, "17")), verdict(desk, story(2, "17"))] == ["new", "new"]
    assert verdict(wire, story(1, "18")) == "exact"
    assert verdict(desk, story(3, "18")) == "new"
    assert run.json("release", f"{wire}:0:1")["result"] == "released"
    next(sent)
    assert f"{wire}:0:0, {desk}:0:0" in run.run("block", "17").stderr
    run.json("block", f"{wire}:0:0")
    assert [verdict(desk, story(4, "17")), verdict(wire, story(5, "17"))] == ["revision", "blocked"]
    assert run.json("explain", f"{desk}:0:0")["events"][0]["withheld_for"] is None


def test_a_release_during_a_trial_makes_an_original_and_publishes_nothing(kafka, start):
    run = Topics(kafka, kafka.topic(1), ("--mode", "tag"))
    run.produce(story(1), story(1, "ours"), story(1, "theirs"))
    replica = start(run.input, mode="tag").judges(3)
    causes = [run.json("release", "ours")["cause"] for _ in range(2)]
    assert causes == ["--mode tag put it there", "it was released before"]
    run.produce(story(2, "story-1"), story(1, "later"))
    replica.judges(5).stop()
    assert kafka.read(run.duplicates, count=3)[-1].lineage["original_id"] == "ours"
    assert (len(kafka.read(run.clean)), run.json("audit")["passed"]) == (5, True)

    run.produce(story(1, "theirs", note="edited"))
    start(run.input, "b").judges(1)
    assert kafka.read(run.clean, count=6)[-1].lineage["reason"] == "revision"
