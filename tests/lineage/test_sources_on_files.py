"""The commands on a run of `firstcopy file` with several inputs, scopes and preferred origins."""

import json
from pathlib import Path

import pytest

from tests.lineage.helpers import Files, copy, story
from tests.lineage.test_sources_on_topics import FOOTER, SCOPES, crawled

LINEAGE, RETRACTIONS = ("--lineage", "lineage.jsonl"), ("--retractions", "retractions.jsonl")
SETTINGS = ["--inputs", "rss={id: guid, text: summary}", "--scope", "tenant", "--prefer", "cms,rss"]
SETTINGS += ["--threshold", "0.95"]
SETTINGS += [f"--scopes={name}={json.dumps(section)}" for name, section in SCOPES.items()]
CRAWLED = [
    story(1, "scraped", tenant="daily"),
    story(2, "north", tenant="jobs", city="Northport"),
    story(3, tenant="loose"),
]
OWN = [
    story(1, "own", tenant="daily"),
    story(2, "south", tenant="jobs", city="Southport"),
    {"id": "with-footer", "text": f"{copy(3)['text']} {FOOTER}", "tenant": "loose"},
    story(2, "north-again", tenant="jobs"),
]


def platform(*more):
    Path("cms.jsonl").write_text("".join(f"{json.dumps(event)}\n" for event in OWN))
    return Files(map(crawled, CRAWLED), "cms.jsonl", *SETTINGS, *more, name="rss.jsonl")


@pytest.mark.parametrize("told", [(), LINEAGE, RETRACTIONS, (*LINEAGE, *RETRACTIONS)], ids=str)
def test_audit_and_explain_need_neither_lineage_nor_retractions(told):
    run = platform(*told)
    report = run.json("audit")
    assert (report["records"], report["duplicates"], report["similarities"]) == (7, 1, 1)
    assert report["unchecked"] == ({"no_retractions": 2} if told == LINEAGE else {})
    [scraped], [own], [south] = (
        run.json("explain", id)["events"] for id in ("scraped", "own", "south")
    )
    assert scraped["replaced_by"] == {"id": "own", "source": "cms.jsonl:1"}
    assert (own["reason"], own["original"]["id"]) == ("preferred", "scraped")
    city = {"name": "city", "before": "Northport", "after": "Southport"}
    assert (south["kept_apart"]["id"], south["kept_apart"]["fields"]) == ("north", [city])


def test_a_retraction_is_there_exactly_once():
    run, file = platform(*LINEAGE, *RETRACTIONS), Path(RETRACTIONS[1])
    first, second = file.read_text().splitlines(keepends=True)
    file.write_text(second)
    assert run.breaches() == {("retraction", "cms.jsonl:1")}
    file.write_text(first + second + first)
    assert run.breaches() == {("retraction", "rss.jsonl:1")}
    file.write_text(first + second + first.replace("rss.jsonl:1", "rss.jsonl:2"))
    assert run.breaches() == {("retraction", "rss.jsonl:2")}


def test_a_duplicate_is_read_by_the_settings_of_its_own_file_and_its_original_s():
    Path("blog.jsonl").write_text(json.dumps(copy(3, tenant="loose")))
    run = Files([crawled(story(3, tenant="loose"))], "blog.jsonl", *SETTINGS, name="rss.jsonl")
    assert run.json("audit")["similarities"] == 1
    assert run.json("release", "copy-3")["result"] == "released"
    assert run.json("block", "story-3")["result"] == "blocked"
    assert run.json("audit")["unchecked"] == {}


def test_a_duplicate_that_distinct_by_would_have_kept_is_reported():
    run = Files([story(1, "north", city="Northport"), story(1, "south", city="Southport")])
    assert run.json("audit", "--distinct-by", "city")["unchecked"] == {"distinct": 1}


def test_the_block_of_a_replaced_event_names_the_copy_that_is_still_shown():
    run = platform(*RETRACTIONS)
    assert "own, of a preferred origin, has replaced it" in run.json("block", "scraped")["cause"]
    assert not run.json("block", "own").get("cause")
