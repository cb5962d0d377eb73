"""Several inputs and scopes: who copies whom, and what was replaced or promoted."""

import json
from pathlib import Path

import lxml.html
import pytest
import yaml

from firstcopy.web.review.index.expiry import sweep
from tests.lineage.helpers import Files, copy, firstcopy, reworded, story
from tests.support.cluster import Message
from tests.support.processes import wait_for
from tests.web.review.index import HOUR, Index, arrival, duplicate
from tests.web.review.test_topics import described

LINEAGE = ("--lineage", "lineage.jsonl")
HOSTILE = "<b>scraper</b>"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(review):
    events = [
        story(1, "stolen", feed=HOSTILE, site="a"),
        story(1, "own", feed="cms", site="a"),
        copy(1, feed="wire", site="a"),
        story(2, feed="wire", site="b"),
        *(story(2, f"again-{n}", feed=HOSTILE, site="b") for n in range(2)),
    ]
    return review(Files(events, "--scope", "site", "--origin", "feed", "--prefer", "cms", *LINEAGE))


def ranking(client, **query):
    return [
        (one["origin"], one["events"], one["set_aside"], one["replaced"])
        for one in client.json("/v1/origins", **query)["origins"]
    ]


def test_origins_are_ranked_by_the_copies_that_they_send(server):
    assert ranking(server) == [(HOSTILE, 3, 2, 1), ("wire", 2, 1, 0), ("cms", 1, 0, 0)]
    assert described(server, "/v1/origins")["origins"][0]["copies_of"] == [
        {"origin": "wire", "copies": 2},
        {"origin": "cms", "copies": 1},
    ]
    assert ranking(server, limit=1, after=server.json("/v1/origins", limit=1)["next"]) == [
        ("wire", 2, 1, 0)
    ]
    of_b = [(HOSTILE, 2, 2, 0), ("wire", 1, 0, 0)]
    assert ranking(server, scope="b") == ranking(server.of_scope("b")) == of_b
    assert f"{HOSTILE} 3 2 1 100% wire 2 cms 1 wire 2 1 0 50% cms 1" in server.words("/origins")

    link = lxml.html.fromstring(server.request("/origins").text).xpath("//td/a/@href")[0]
    assert server.words(link[1:]).count("100% like") == 2
    server.act("release", "in.jsonl:5")
    wait_for(lambda: ranking(server)[0] == (HOSTILE, 3, 1, 1), "the release to count", 20)


def test_a_replaced_event_and_its_replacement_say_so(server):
    stolen = described(server, "/v1/events/stolen")
    assert (stolen["standing"], stolen["replaced_by"]) == ("replaced", "own")
    assert server.json("/v1/stories/stolen", live="true")["events"] == []
    assert "from cms , which is a preferred origin" in server.words("/event?source=in.jsonl:1")
    assert "in place of an earlier copy" in server.words("/event?source=in.jsonl:2")


@pytest.mark.parametrize("order", [1, -1])
def test_a_promoted_event_is_kept_in_whichever_order_its_records_are_read(tmp_path, order):
    replaces = {"original_id": "e0", "original_source": "news:0:0"}
    records = [
        *(arrival(0), arrival(1, reason="preferred", **replaces)),
        *(arrival(2, id="e1", reason="tombstone"), arrival(0, reason="promoted")),
        *(duplicate(3, of=9), arrival(3, reason="promoted")),
    ]
    with Index(tmp_path / "review.sqlite") as index:
        for record in records[::order]:
            index.add(record)
        assert sorted(index.ids(category="kept", kind="promoted")) == ["e0", "e3"]
        assert index.ids(category="set-aside") == []
        with index.snapshot() as reader:
            assert reader.standing(reader.at("news:0:0")) == "current"
        index.add(arrival(4, reason="preferred", **replaces))
        with index.snapshot() as reader:
            assert reader.standing(reader.at("news:0:0")) == "replaced"


def test_a_copy_that_the_service_promotes_says_so(stream, review):
    run = stream(config={"cleanup.policy": "compact"})
    run.send(story(1), copy(1), Message(None, "story-1"))
    server = review(run)
    assert server.ids(list="kept", kind="promoted") == ["copy-1"]
    assert "because the original was deleted" in server.words(f"/event?source={run.input}:0:1")


def test_each_scope_expires_by_its_own_window(tmp_path):
    with Index(tmp_path / "review.sqlite") as index:
        scopes = "short", "usual", "long", None, ""  # the last is of an input that has no scope
        index.add(*(arrival(n, scope=one, id=f"old-{one}") for n, one in enumerate(scopes)))
        index.add(
            *(arrival(5 + n, scope=one, id=f"{one}", hour=15) for n, one in enumerate(scopes[:4]))
        )
        index.add(arrival(9, scope="usual", hour=20))
        list(sweep(index.writer, 10 * HOUR, {"short": HOUR, "long": 2**62}, caught_up=True))
        index.writer.commit({})
        assert sorted(index.ids()) == ["None", "e9", "long", "old-long", "usual"]


def test_each_input_is_read_by_its_own_section(review):
    text = story(1)["text"]
    rss = {"guid": "r", "description": text, "tenant": "a", "link": "https://rss.example/r"}
    Path("rss.jsonl").write_text(json.dumps(rss) + "\n")
    section = "rss={id: guid, text: description, scope: tenant}"
    own = story(1, "c", site="a", url="https://cms.example/c")
    run = Files([own], "rss.jsonl", "--scope", "site", "--inputs", section, name="cms.jsonl")
    events = review(run, "--link", "url,link").of_scope("a").events(q=text.split()[3])
    assert [(each["id"], each["origin"], each["link"]) for each in events] == [
        ("r", "rss", rss["link"]),
        ("c", "cms", own["url"]),
    ]


def test_a_tenant_is_suggested_its_own_section(review):
    events = [
        event | {"site": site}
        for site in "ab"
        for seed in range(4)
        for event in (story(seed), reworded(seed, None, "otherwise"))
    ]
    Path("config.yaml").write_text("scope: site\nscopes: {a: {window: 7d}, b: {threshold: 0.8}}")
    run = Files(events, "--config", "config.yaml", *LINEAGE)
    server = review(run)
    for line in range(2, 17, 2):
        label = "copy" if line <= 8 else "distinct"
        assert server.request("/mark", {"source": f"in.jsonl:{line}", "label": label}).status == 303

    def suggested(client, query=""):
        return lxml.html.fromstring(client.request(f"/suggestions{query}").text).findtext(".//pre")

    section = suggested(server.of_scope("a"))
    assert section == suggested(server, "?scope=a") == suggested(server.of_scope("a"), "?scope=b")
    [(name, settings)] = yaml.safe_load(section)["scopes"].items()
    assert (name, settings["window"], "wording" in settings["allow"]) == ("a", "7d", True)
    assert yaml.safe_load(suggested(server.of_scope("b")))["scopes"]["b"]["allow"] == []

    Path("answers.jsonl").write_text(server.request("/v1/answers").text)
    learnt = firstcopy("learn", "answers.jsonl", "--for-scope", "a", "--config", "config.yaml")
    assert learnt.stdout == section
