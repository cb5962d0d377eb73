import json
import re
from pathlib import Path

import pytest

from tests.events.helpers import STORY
from tests.lineage.helpers import Files, copy, reworded, story

FEED = [story(1, title="Ferry"), story(2), copy(1, title="Ferry"), story(1, "again", title="Ferry")]
TYPO = copy(1)["text"].split()[40]


@pytest.mark.parametrize("which", ["copy-1", "in.jsonl:3", "./in.jsonl:3"])
def test_a_duplicate_has_its_original_similarity_and_diff(which):
    [event] = Files(FEED).json("explain", which)["events"]
    original = event.pop("original")
    assert event == {
        "source": "in.jsonl:3",
        "id": "copy-1",
        "scope": None,
        "title": "Ferry",
        "verdict": "duplicate",
        "reason": "near",
        "released": False,
        "locations": ["duplicates.jsonl:1"],
        "difference": None,
        "copy_count": 0,
        "copies": [],
        "withheld_for": None,
        "story": None,
        "relation": None,
        "member_count": 0,
        "members": [],
        "actions": [],
        "origin": None,
        "replaced_by": None,
        "promoted": False,
        "kept_apart": None,
        "erased": False,
    }
    assert (original["id"], original["source"]) == ("story-1", "in.jsonl:1")
    assert original["similarity"] == round(76 / 82, 4)
    [change] = [passage for passage in original["diff"] if passage["changed"]]
    assert (change["before"], change["after"]) == (story(1)["text"].split()[40] + " ", f"{TYPO} ")


def test_people_see_the_change_and_a_little_around_it():
    shown = " ".join(Files(FEED).run("explain", "copy-1").stdout.split())
    words = story(1)["text"].split()
    assert "verdict near duplicate" in shown
    assert "original story-1 (in.jsonl:1)" in shown
    assert "similarity 0.9268 (threshold 0.7" in shown
    assert f"{words[39]} [-{words[40]}-]{{+{TYPO}+}} {words[41]}" in shown
    assert words[5] not in shown


@pytest.mark.parametrize("mode", ["split", "tag"])
def test_an_original_lists_its_copies(mode):
    run = Files(FEED, "--mode", mode)
    [event] = run.json("explain", "story-1")["events"]
    assert event["verdict"] == "clean"
    assert [(c["id"], c["match"]) for c in event["copies"]] == [
        ("copy-1", "near"),
        ("again", "exact"),
    ]
    assert run.json("explain", "copy-1")["events"][0]["verdict"] == "duplicate"
    shown = run.run("explain", "story-1", "--limit", 1).stdout
    assert "2 copies set aside" in shown
    assert "and 1 more" in shown


def test_an_id_has_each_of_its_versions_in_order():
    run = Files([story(1), copy(1, "draft"), story(2, "draft"), story(2, "draft"), b"{"])
    events = run.json("explain", "draft")["events"]
    assert [each["verdict"] for each in events] == ["duplicate", "clean", "duplicate"]
    latest = run.json("explain", "draft", "--limit", 1)
    assert (latest["earlier_left_out"], latest["events"]) == (True, events[2:])
    error = json.loads(run.dead_letter.read_bytes())["lineage"]["error"]
    assert f"dead letter: {error}" in run.run("explain", "in.jsonl:5").stdout


def test_an_unknown_event_and_one_without_a_verdict():
    run = Files(FEED)
    result = run.run("explain", "story-9")
    assert result.exit_code == 1
    assert "no event has the id or source story-9" in result.stderr
    with run.input.open("a") as lines:
        print(json.dumps(story(9)), file=lines)
    assert run.json("explain", "story-9")["events"][0]["verdict"] == "none"


def test_a_namesake_of_an_earlier_input_is_not_taken_for_the_original():
    Files([story(1)], "--state-dir", "state")
    run = Files([story(2), copy(1)], "--state-dir", "state")
    original = run.json("explain", "copy-1")["events"][0]["original"]
    assert (original["id"], original["diff"]) == ("story-1", None)
    assert run.json("explain", "story-2")["events"][0]["copies"] == []


HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\r[blink]b[/blink][link=x]l[/link][/nope]:smile:"


@pytest.mark.parametrize("as_json", [(), ("--json",)])
def test_escapes_and_markup_in_a_story_do_nothing(as_json):
    fields = {"title": HOSTILE, "site": HOSTILE}
    feed = [story(1, f"a{HOSTILE}", **fields), reworded(1, f"b{HOSTILE}", HOSTILE, **fields)]
    feed += [copy(1, f"c{HOSTILE}", **fields), story(2, f"c{HOSTILE}", **fields)]
    run = Files(feed, "--scope", "site", "--markup", "none", "--differences", "ignore")
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": "2000", "NO_COLOR": None}
    commands = [("explain", f"{name}{HOSTILE}") for name in "abz"]
    commands += [("release", which) for which in ("in.jsonl:2", "in.jsonl:3", f"z{HOSTILE}")]
    run.duplicates.write_text(run.duplicates.read_text().replace('"id":"c', '"id":"d'))
    for command in [*commands, ("audit",)]:
        output = run.run(*command, *as_json, env=terminal).output
        unstyled = re.sub(r"\x1b\[(0|1|2|(1;)?3[123])m", "", output)
        assert unstyled.replace("\n", "").isprintable(), command
        assert "[blink]b[/blink][link=x]l[/link][/nope]:smile:" in unstyled, command


def test_a_line_that_differs_is_shown_beside_what_it_resembles():
    run = Files([reworded(1, "cheap", "41"), reworded(1, "dear", "43")])
    [event] = run.json("explain", "dear")["events"]
    assert (event["verdict"], event["reason"], event["difference"]) == (
        "clean",
        "differs",
        "figure",
    )
    shown = " ".join(run.run("explain", "dear").stdout.split())
    assert "kept (differs): it has another figure or date" in shown
    assert "resembles cheap (in.jsonl:1) similarity" in shown
    assert "[-41-]{+43+}" in shown


def test_the_changes_that_kept_an_event_are_quoted():
    text = STORY.replace("eleven", "Nine").replace("will dredge", "will not dredge")
    run = Files([{"id": "first", "text": STORY}, {"id": "later", "text": text}])
    [event] = run.json("explain", "later")["events"]
    assert event["original"]["changes"] == [
        {"kind": "negation", "before": "will", "after": "will not"},
        {"kind": "figure", "before": "eleven", "after": "Nine"},
    ]
    shown = " ".join(run.run("explain", "later").stdout.split())
    assert 'negation "will" became "will not" figure "eleven" became "Nine"' in shown

    run = Files([{"text": STORY}, {"id": "later", "text": text}], "--allow", "negation")
    [change] = run.json("explain", "later")["events"][0]["original"]["changes"]
    assert change["kind"] == "figure"


def test_copies_past_the_limit_are_counted_once_though_a_rewind_repeats_them():
    run = Files([story(1), *(copy(1, f"copy-{number}") for number in range(30))])
    duplicates = Path("duplicates.jsonl")
    duplicates.write_bytes(duplicates.read_bytes() * 2)
    [event] = run.json("explain", "story-1")["events"]
    assert (event["copy_count"], len(event["copies"])) == (30, 20)
