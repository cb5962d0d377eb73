"""Stories, on the real service."""

from tests.lineage.helpers import Topics, configure, copy, retellings, story
from tests.support.cluster import Message

STORY = ("story", "relation", "match", "original_id")


def found(run, count):
    published = run.kafka.read(run.clean, run.duplicates, count=count)
    assert len(published) == count
    return {m.json["id"]: tuple(map(m.lineage.get, STORY)) for m in published}


def test_a_story_lasts_through_a_failover_and_a_restore(kafka, start):
    run, told = Topics(kafka, kafka.topic(1), ("--stories", "on")), retellings()
    first = start(run.input, stories="on").becomes("owner")
    standby = start(run.input, "b", stories="on").becomes("standby")
    run.produce(told["release"], story(1), copy(1), {"id": "photo"})
    first.judges(4).stop()
    run.produce(told["teaser"])
    standby.judges(1).stop()
    run.produce(told["rewrite"], told["teaser"] | {"id": "teaser-again"})
    restored = start(run.input, "c", stories="on").judges(2)

    assert found(run, 7) == {
        "release": ("release", None, None, None),
        "story-1": ("story-1", None, None, None),
        "copy-1": ("story-1", None, "near", "story-1"),
        "photo": (None, None, None, None),
        "teaser": ("release", "excerpt", None, "release"),
        "rewrite": ("release", "rewrite", None, "release"),
        "teaser-again": ("release", None, "exact", "teaser"),
    }
    assert standby.metric("links_total", relation="excerpt") == 1
    assert restored.metric("links_total") == 1
    report = run.json("audit")
    assert (report["linked"], report["unchecked"]) == (2, {})
    [account] = run.json("explain", "teaser")["events"]
    assert (account["story"], account["relation"]) == ("release", "excerpt")
    assert [each["id"] for each in account["members"]] == ["release", "rewrite"]
    assert "2 other kept events in its story" in run.run("explain", "release").stdout

    run.json("block", "teaser")
    run.produce(told["teaser"] | {"id": "blocked"})
    assert found(run, 8)["blocked"] == ("release", None, "blocked", "teaser")

    [rewrite] = [m for m in kafka.read(run.clean) if m.json["id"] == "rewrite"]
    for name, breach in {"firstcopy.story": "story", "firstcopy.similarity": "similarity"}.items():
        headers = [(n, b"0.99" if n == name else value) for n, value in rewrite.headers]
        kafka.produce(run.clean, [Message(rewrite.value, rewrite.key, headers, rewrite.timestamp)])
        assert (breach, rewrite.lineage["source"]) in run.breaches()


def test_what_is_set_aside_on_request_is_explained_audited_and_released(kafka, start):
    run, told = Topics(kafka, kafka.topic(1), ("--stories", "on")), retellings()
    run.produce(told["release"], told["teaser"], told["rewrite"])
    replica = start(run.input, stories="on", set_aside="excerpts,rewrites").judges(3)
    assert found(run, 3)["teaser"] == ("release", "excerpt", "excerpt", "release")
    assert replica.metric("events_total", outcome="duplicate", reason="rewrite") == 1
    assert replica.metric("links_total") == 0
    assert "set aside: it is nearly all inside" in run.run("explain", "teaser").stdout

    assert run.json("release", "rewrite")["result"] == "released"
    assert run.released()[0].lineage["story"] == "release"
    report = run.json("audit")
    assert (report["similarities"], report["released"], report["unchecked"]) == (2, 1, {})


def test_a_story_that_clean_has_no_room_for_is_left_out(kafka, start):
    run = Topics(kafka, kafka.topic(1))
    kafka.topic(1, name=run.clean)
    configure(kafka, run.clean, "max.message.bytes", "3000")
    run.produce(Message(story(1, "x" * 1500)), Message(story(2)))
    start(run.input, stories="on").judges(2)
    assert [m.lineage.get("story") for m in kafka.read(run.clean)] == [None, "story-2"]
