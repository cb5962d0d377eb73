"""Following the real service, and the API over what was followed."""

import json
import random
import sqlite3
import time
from contextlib import closing, suppress
from urllib.parse import quote

import jsonschema
import yaml

from firstcopy.lineage.reader import topics
from firstcopy.web.review import indexer, updater
from tests.lineage.helpers import Topics, copy, story
from tests.support.cluster import Message, unique
from tests.support.processes import wait_for
from tests.web.review.server import TOKEN, InProcess, Review

ODD_IDS = ["a/b/../c", "50% off?#", "line\nbreak\n", "ไทย \u202e", "nul\0", "7:0:1"]
HOUR = 3_600_000


def described(server, path):
    """The answer, which must be as the OpenAPI description says, field for field."""
    description = yaml.safe_load(server.request("/v1/openapi.yaml").text)
    for name in ("Event", "Action"):
        schema = description["components"]["schemas"][name]
        schema["required"] = list(schema["properties"])
    parts = path.partition("?")[0].split("/", 3)
    operation = description["paths"]["/".join(parts[:3] + ["{id}"] * len(parts[3:]))]["get"]
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    answer = server.json(path)
    jsonschema.validate(answer, schema | {"components": description["components"]})
    for event in answer.get("events", ()):
        assert list(event) == description["components"]["schemas"]["Event"]["required"]
    return answer


def test_every_kind_of_event_can_be_found_and_read(stream, review):
    run = stream("--scope", "site")
    server = review(run)
    priced = story(2, site="a", title="Fares rise by 5 percent", url="https://a.example/2")
    events = [
        *(story(1, site=site) for site in "ab"),
        *(copy(1, id, site="a") for id in ODD_IDS),
        priced,
        priced | {"id": "dearer", "title": "Fares rise by 7 percent"},
        Message({"site": "a", "text": story(3)["text"]}),
        Message({"site": "a", "text": copy(3)["text"]}),
        Message(b'{"id": "cut \xff'),
        story(4),
    ]
    run.send(*events)
    server.wait_for_events(len(events))
    assert server.counts() == {"set-aside": 7, "in-doubt": 1, "kept": 5, "dead-letters": 1}

    for id in ODD_IDS:
        found = described(server, f"/v1/events/{quote(id, safe='')}")
        assert (found["id"], found["match"], found["story"]) == (id, "near", "story-1")
        assert (found["text"], found["similarity"]) == (copy(1)["text"], round(75 / 81, 4))
    assert "?scope=" in server.json("/v1/events/story-1", 409)["error"]
    assert server.json("/v1/stories/story-1", scope="b")["size"] == 1
    server.json("/v1/stories/story-1", 404, scope="c")
    first = described(server, "/v1/stories/story-1?scope=a&limit=4")
    second = described(server, f"/v1/stories/story-1?scope=a&limit=4&after={first['next']}")
    assert {each["id"] for each in first["events"] + second["events"]} == {"story-1", *ODD_IDS}
    assert (first["size"], first["in_clean"], second["next"]) == (7, 1, None)

    nameless = described(server, f"/v1/stories/{run.input}:0:11")
    assert (nameless["id"], nameless["size"]) == (f"{run.input}:0:10", 2)
    assert server.json("/v1/events/story-2")["link"] == "https://a.example/2"
    [doubt] = described(server, "/v1/events?list=in-doubt&kind=figure")["events"]
    assert (doubt["id"], doubt["original_id"]) == ("dearer", "story-2")
    assert "has another figure" in server.request(f"/event?source={doubt['source']}").text
    offer = server.request(f"/take-down?source={doubt['original_source']}").text
    assert (offer.count('name="source"'), offer.count(" checked")) == (2, 1)
    [letter] = server.events(list="dead-letters", q="cut")
    assert (letter["outcome"], "UTF-8" in letter["error"]) == ("dead_letter", True)
    for offset in range(len(events)):
        for page in ("event", "story", "take-down"):
            assert server.request(f"/{page}?source={run.input}:0:{offset}").status in (200, 303)
    assert server.request(f"/kept?q={letter['source']}").headers["location"].startswith("./event?")


def test_edits_and_deletes_tell_on_earlier_versions(stream, review):
    run = stream("--scope", "site")
    edit = story(1, site="a", title="Edited")
    run.send(story(1, site="a"), story(1, site="b"), copy(1, site="a"), edit, edit)
    server = review(run)

    def standings(id, scope):
        versions = server.json(f"/v1/events/{id}", scope=scope)["versions"]
        return [each["standing"] for each in sorted(versions, key=lambda each: each["source"])]

    assert standings("story-1", "a") == ["edited", "current", "current"]
    assert standings("story-1", "b") == ["current"]
    live = server.json("/v1/stories/copy-1", live="true")["events"]
    assert [(each["headline"], each["reason"]) for each in live] == [("Edited", "revision")]

    run.send(Message(None, "copy-1"), Message(None, "story-1"))
    server.wait_for_events(7)
    assert server.json("/v1/events/copy-1")["standing"] == "deleted"
    assert server.json("/v1/stories/copy-1", live="true")["events"] == []
    assert 'value="release"' not in server.request(f"/event?source={run.input}:0:2").text


def test_tagged_and_rewound_events_are_there_once(stream, review):
    run = stream("--mode", "tag")
    run.send(story(1), copy(1), story(2))
    server = review(run)
    before = server.events()
    run.service.stop()
    run.move_offsets({0: 0})
    run.service.start()
    run.send(story(3))
    assert len(run.kafka.read(run.clean)) == 7
    server.wait_for_events(4)
    assert server.events()[1:] == before
    [tagged] = server.events(list="set-aside")
    assert (tagged["id"], tagged["in_clean"]) == ("copy-1", True)
    live = server.json("/v1/stories/copy-1", live="true")["events"]
    assert [each["id"] for each in live] == ["story-1"]
    assert "marked as a copy" in server.request(f"/event?source={tagged['source']}").text


def test_in_a_compacted_input_an_id_counts_across_scopes(stream, review):
    run = stream("--scope", "site", config={"cleanup.policy": "compact"})
    run.send(Message(story(1, site="a"), "key"), Message(story(2, site="b"), "key"))
    server = review(run)
    assert [server.json("/v1/events/key", scope=s)["standing"] for s in "ab"] == [
        "edited",
        "current",
    ]


def outputs(kafka, partitions=1):
    """Topics for a test to fill as a service would."""
    run = Topics(kafka, kafka.topic())
    for topic in (run.clean, run.duplicates, run.dead_letter):
        kafka.topic(partitions, name=topic)
    return run


def kept(run, offset, event, **fields):
    lineage = {"source": f"{run.input}:0:{offset}", "reason": "new"}
    headers = [(f"firstcopy.{name}", value.encode()) for name, value in lineage.items()]
    return Message(event, event["id"], headers=headers, **fields)


class Hasty(Review):
    """Commits after each small batch, so that kills fall before, in and after commits."""

    def command(self):
        python, _, _, *arguments = super().command()
        program = (
            "from firstcopy.web.review import indexer;"
            "indexer.BACKLOG_COMMIT_SECONDS = 0;"
            "from firstcopy.kafka import tail; tail.BATCH_RECORDS = 50;"
            "from firstcopy.cli import main; main()"
        )
        return [python, "-c", program, *arguments]


def test_killed_at_any_moment_it_ends_as_if_it_had_not_been(kafka, tmp_path):
    run, chance, count = outputs(kafka, 3), random.Random(1), 15_000
    events = ({"id": f"e{n}", "text": f"word{n % 7}"} for n in range(count))
    kafka.produce(run.clean, [kept(run, n, event) for n, event in enumerate(events)])
    server, at_each_kill = Hasty(tmp_path, *run.arguments), [0]

    def held():
        with suppress(sqlite3.Error), closing(sqlite3.connect(server.database)) as database:
            return database.execute("SELECT count(*) FROM events").fetchone()[0]
        return 0

    try:
        while len(at_each_kill) < 5 and at_each_kill[-1] < count:
            server.start().wait_for(lambda: server.get("/healthz")[0] == 200)
            wait_for(lambda: held() > at_each_kill[-1], "a commit", interval=0.01)
            time.sleep(chance.random() / 20)
            server.kill()
            at_each_kill.append(held())
        assert at_each_kill[1] < count
        server.start().wait_until_ready()
        assert server.counts()["kept"] == held() == count
        assert sorted(server.ids(q="word3")) == sorted(f"e{n}" for n in range(3, count, 7))
        assert (server.stop(), "Traceback" in server.log, TOKEN in server.log) == (0, False, False)
    finally:
        server.kill()


def test_it_reads_only_what_is_committed_and_leaves_no_trace_in_kafka(kafka, review):
    run = outputs(kafka)
    producer = kafka.producer({"transactional.id": unique()})
    producer.init_transactions()
    for number, end in enumerate([producer.abort_transaction, producer.commit_transaction]):
        producer.begin_transaction()
        headers = kept(run, number, story(number)).headers
        producer.produce(run.clean, json.dumps(story(number)), headers=headers)
        producer.flush()
        end()
    kafka.produce(run.clean, [story(9)])  # by someone else, without lineage
    kafka.read(run.clean, count=2)
    server = review(run)
    assert server.ids() == ["story-1"]
    server.close()
    groups = kafka.admin.list_consumer_groups().result().valid
    assert not [group for group in groups if run.input in group.group_id]


def test_it_keeps_the_window_by_the_events_own_times(kafka, review, monkeypatch):
    monkeypatch.setattr(updater, "SWEEP_SECONDS", 0)
    run, start = outputs(kafka), 1_600_000_000_000
    times = {1: start, 2: start + 2 * HOUR, 3: "2100-01-01"}
    kafka.produce(run.clean, [kept(run, n, story(n, time=at)) for n, at in times.items()])
    server = review(run, "--time", "time", "--window", "3h")
    assert server.ids() == ["story-3", "story-2", "story-1"]
    assert server.ids(to="2020-09-13T19:30:00+07:00") == ["story-1"]
    assert server.ids(**{"from": "2020-09-13", "to": "2020-09-13"}) == ["story-2", "story-1"]
    kafka.produce(run.clean, [kept(run, 4, story(4, time=start + 4 * HOUR))])
    wait_for(lambda: server.ids() == ["story-3", "story-4", "story-2"], "expiry", 30)


def test_it_waits_for_its_topics_and_starts_anew_when_they_are_made_again(
    kafka, tmp_path, monkeypatch
):
    monkeypatch.setattr(indexer, "RETRY_SECONDS", 0.1)
    monkeypatch.setattr(topics, "LOOK_SECONDS", 0.1)
    run = Topics(kafka, kafka.topic())
    with InProcess(*run.arguments, "--database", tmp_path / "review.sqlite") as server:
        wait_for(lambda: "does not exist" in server.request("/kept").text, "the notice", 30)
        assert [server.request(path).status for path in ("/healthz", "/readyz")] == [200, 503]
        for topic in (run.clean, run.duplicates, run.dead_letter):
            kafka.topic(name=topic)
        kafka.produce(run.clean, [kept(run, n, story(n)) for n in (1, 2)])
        server.wait_until_ready().wait_for_events(2)
        assert "does not exist" not in server.request("/kept").text

        kafka.admin.delete_topics([run.clean])[run.clean].result()
        wait_for(lambda: "does not exist" in server.request("/kept").text, "the notice", 30)
        kafka.topic(name=run.clean)
        kafka.produce(run.clean, [kept(run, 1, story(3))])
        wait_for(lambda: server.ids() == ["story-3"], "the new topic's event", 30)
