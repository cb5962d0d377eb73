"""Release, take down and lift, on topics and on files, and what a rebuild makes of them."""

import csv
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.lineage.helpers import Files, Topics, copy, story
from tests.support.cluster import Message
from tests.support.processes import wait_for
from tests.web.review.index import bytes_on_disk

USER = {"X-Forwarded-User": "Zoë <b>".encode()}
NAMING = ("--user-header", "X-Forwarded-User")


def record(server):
    found = server.json("/v1/actions")["actions"]
    return [(each["action"], each["id"], each["who"], each["result"]) for each in reversed(found)]


def source(server, id, **scope):
    return server.json(f"/v1/events/{id}", **scope)["source"]


def state(server):
    events = [server.json(f"/v1/events/{each['source']}") for each in server.events()]
    return sorted(events, key=lambda event: event["source"]), server.json("/v1/actions")


def is_erased(server, seed):
    words = story(seed)["text"].split()
    left = bytes_on_disk(server.database)
    return not any(" ".join(words[at : at + 2]).encode() in left for at in range(79))


def test_across_shards_and_after_a_rebuild(kafka, run_service, review):
    run = Topics(kafka, kafka.topic(), ("--scope", "site", "--shards", "2"))
    sites, began = "abcd", datetime.now(UTC).replace(microsecond=0)
    run.produce(*(make(n, site=site) for n, site in enumerate(sites) for make in (story, copy)))
    services = [run_service(kafka, *run.service_arguments, "--shard", n) for n in range(2)]
    for service in services:
        assert service.wait_for(lambda each=service: each.metric("firstcopy_events_total")) < 8
    server = review(run, *NAMING)
    server.wait_for_events(8)

    copies = [source(server, f"copy-{n}") for n in range(4)]
    assert server.act("release", *copies, headers=USER).count("It is now published") == 4
    assert sorted(each.json["id"] for each in run.released()) == [f"copy-{n}" for n in range(4)]
    assert "Already published" in server.act("release", copies[0])
    both = copies[1], source(server, "story-1")  # a released event is blocked only if it is chosen
    assert "Taken down" in server.act("block", *both, headers=USER)
    wait_for(lambda: is_erased(server, 1), "the erasure", 30)
    assert not is_erased(server, 2)

    run.produce(copy(1, "again", "other", site="b"))
    server.wait_for_events(9)
    again = server.json("/v1/events/again")
    assert (again["match"], again["standing"], again["text"]) == ("blocked", "taken_down", None)
    assert {("release", f"copy-{n}", "Zoë <b>", "released") for n in range(4)} < set(record(server))
    assert ("block", "story-1", "Zoë <b>", "blocked") in record(server)[-2:]
    assert "Zoë &lt;b&gt;" in server.request("/actions").text
    for action in server.json("/v1/actions")["actions"]:
        assert began <= datetime.fromisoformat(action["time"]) <= datetime.now(UTC)

    rebuilt = review(run, database="rebuilt.sqlite")
    assert state(rebuilt) == state(server)
    assert is_erased(rebuilt, 1)

    assert "Lifted" in server.act("lift", *both)
    lifted = state(review(run, database="third.sqlite"))
    wait_for(lambda: state(server) == state(rebuilt) == lifted, "the texts to come back", 30)
    assert set(server.ids(q=story(1)["text"].split()[70])) == {"story-1", "copy-1", "again"}
    assert run.json("audit")["passed"]


def test_the_owner_s_answer_is_shown_whenever_it_comes(stream, review):
    run = stream()
    run.send(story(1), copy(1), story(2), copy(2))
    server = review(run)
    run.service.stop()
    form = {"action": "release", "source": [source(server, f"copy-{n}") for n in (1, 2)]}
    page = server.request("/act", form).headers["location"][1:]
    wait_for(lambda: len(record(server)) == 2, "the requests", 30)
    assert {result for *_, result in record(server)} == {"pending"}
    assert "Waiting for the answer" in server.request(page).text

    run.produce(Message(None, "copy-2"))
    run.service.start()
    wait_for(lambda: "Waiting" not in server.request(page).text, "the answers", 60)
    assert "It is now published" in server.request(page).text
    assert f"It was deleted by {run.input}:0:4" in server.request(page).text


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Files([story(1), copy(1), story(2), copy(2), b"{cut"])


def test_on_files(files, review):
    server = review(files)
    assert server.counts() == {"set-aside": 2, "in-doubt": 0, "kept": 2, "dead-letters": 1}
    assert server.ids(list="set-aside") == ["copy-2", "copy-1"]

    assert "It is now published" in server.act("release", "in.jsonl:2", headers=USER)
    assert files.clean.read_text().count("copy-1") == 1
    wait_for(lambda: [e["id"] for e in server.events() if e["released"]] == ["copy-1"], "it", 30)
    server.act("block", "in.jsonl:3")
    wait_for(lambda: is_erased(server, 2), "the erasure", 30)
    # No --user-header was set, so the header is not believed.
    assert record(server) == [
        ("release", "copy-1", None, "released"),
        ("block", "story-2", None, "blocked"),
    ]
    assert state(review(files, database="rebuilt.sqlite")) == state(server)

    server.act("lift", "in.jsonl:3")
    wait_for(lambda: server.json("/v1/events/copy-2")["text"] == copy(2)["text"], "the text", 30)


def test_another_run_into_the_same_files_replaces_the_first(files, review):
    server = review(files)
    Files([story(3), story(4), copy(4), story(5), copy(5), story(6)])
    expected = ["copy-4", "copy-5", *(f"story-{n}" for n in range(3, 7))]
    wait_for(lambda: sorted(map(str, server.ids())) == expected, "the second run", 30)


def test_a_lineage_file_tells_what_was_kept_in_doubt(files, review):
    assert "--lineage" in review(files).request("/in-doubt").text
    titled = [story(1, f"rise-{n}", title=f"Fares rise by {n} percent") for n in (5, 7)]
    server = review(Files(titled, "--lineage", "lineage.jsonl"), database="second.sqlite")
    assert server.ids(list="in-doubt", kind="figure") == ["rise-7"]


def test_the_files_may_be_tables(files, review):
    rows = [each | {"url": f"https://news.example/{each['id']}"} for each in (story(1), copy(1))]
    with Path("in.csv").open("w", newline="") as table:
        csv.writer(table).writerows([rows[0], *(row.values() for row in rows)])
    files.arguments = ["in.csv", "--clean", "clean.parquet", "--duplicates", "duplicates.csv"]
    assert files.run("file").exit_code == 0
    server = review(files)
    found = server.json("/v1/events/copy-1")
    assert (found["match"], found["text"], found["link"]) == (
        "near",
        rows[1]["text"],
        rows[1]["url"],
    )
    assert "The original" in server.request(f"/event?source={found['source']}").text


def test_a_story_is_taken_down_with_its_excerpts_and_fuller_versions(stream, review):
    run, words = stream("--stories", "on"), story(1)["text"].split()
    fuller = {"id": "fuller", "text": f"{story(1)['text']} {story(2)['text']}"}
    teaser = {"id": "teaser", "text": " ".join(words[:35])}
    run.send(story(1), teaser, fuller, teaser | {"id": "teaser-again"}, story(3))
    server = review(run)
    members = server.json("/v1/stories/teaser-again")["events"]
    assert [(each["id"], each["relation"] or each["match"]) for each in members] == [
        ("story-1", None),
        ("teaser", "excerpt"),
        ("fuller", "extension"),
        ("teaser-again", "exact"),
    ]
    assert server.ids(list="kept", kind="excerpt") == ["teaser"]
    assert "nearly all of it is in" in server.request(f"/event?source={run.input}:0:1").text

    offer = server.request(f"/take-down?source={run.input}:0:3&story=1").text
    ticked = re.findall(r'name="source" value="(.*?)".* checked', offer)
    assert sorted(ticked) == [each["source"] for each in members[:3]]
    server.act("block", *ticked)
    wait_for(lambda: is_erased(server, 1) and is_erased(server, 2), "the erasure", 30)
    assert server.json("/v1/stories/story-1", live="true")["events"] == []
    assert server.json("/v1/events/story-3")["standing"] == "current"


def test_one_button_lifts_the_blocks_on_every_version_of_an_id(files, review):
    server = review(Files([story(1), story(2, "story-1")]))
    server.act("block", "in.jsonl:1", "in.jsonl:2")
    wait_for(lambda: len(record(server)) == 2 and is_erased(server, 2), "the erasure", 30)
    page = server.request("/event?source=in.jsonl:1").text
    assert sorted(re.findall(r'name="source" value="(.*?)"', page)) == ["in.jsonl:1", "in.jsonl:2"]
    assert server.request("/actions?blocks=1").text.count('value="lift"') == 2
