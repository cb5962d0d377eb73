"""What a take-down stops and what it lets pass, as the commands on files show it."""

import json
from pathlib import Path

import pytest

from firstcopy import Deduplicator
from firstcopy.files.reader import InputFile
from firstcopy.lineage.actions import act
from firstcopy.lineage.actions.targets import Target
from firstcopy.lineage.reader import open_run
from firstcopy.settings.base import build_settings
from firstcopy.settings.tools import ToolSettings
from tests.lineage.helpers import Files, copy, story
from tests.matching.helpers import edited
from tests.matching.helpers import story as words

STATE = ("--state-dir", "state")
TITLE = "Harbour master accused of taking bribes"
SENTENCES = [
    "The harbour master of Exampleton took bribes from a ferry firm, a clerk said on Monday.",
    "The clerk claimed that 40,000 crowns were paid into a private account over two winters.",
    "In return the firm was given the best berths and was spared the usual inspections.",
    "The harbour master has held the post for eleven years and sits on the town's trade board.",
    "Neither he nor the firm answered calls, and the police would not say whether they had a file.",
    "The council is due to discuss the lease of the eastern quay at its next sitting.",
    "Several captains told this paper that they had long wondered about the order of the berths.",
    "An auditor from the county is expected to look at the books before the summer season opens.",
]
STORY = " ".join(SENTENCES)
FOOTER = words("footer", 150)
NAMES = ["Alder", "Birch", "Cedar", "Damson"]


@pytest.fixture(autouse=True)
def in_a_directory_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def article(id, text=STORY, title=TITLE):
    return {"id": id, "title": title, "text": text}


def blocked(events, *settings, name="later.jsonl"):
    """The ids that a later run stops."""
    lines = Files(events, *settings, name=name).duplicates.read_text().splitlines()
    lineages = [json.loads(line)["lineage"] for line in lines]
    return [each["id"] for each in lineages if each["match"] == "blocked"]


STOPPED = [
    article("weekday", STORY.replace("Monday", "Tuesday")),
    article("figure", STORY.replace("40,000", "55,000")),
    article("negated", STORY.replace("took", "never took")),
    article("teaser", " ".join(SENTENCES[:3]), "You will not believe what this clerk says"),
    article("sentence", SENTENCES[1], ""),
    article("longer", f"{STORY} {words(1, 400)}", "The week in Exampleton"),
]
PASSING = [
    article("other", words(2), "Ferry firm orders a new boat"),
    article("quoting", f"{words(3)} {SENTENCES[5]}", "Council agenda"),
    article("phrase", "The harbour master of Exampleton", ""),
]


@pytest.mark.parametrize("settings", [(), STATE, ("--stories", "on"), ("--shingle", "char:5")])
def test_variants_excerpts_and_longer_versions_are_stopped(settings):
    Files([article("libel")], *settings).json("block", "libel")
    assert blocked([*STOPPED, *PASSING], *settings) == [each["id"] for each in STOPPED]


def test_versions_that_were_kept_before_do_not_disarm_the_block():
    versions = [
        *STOPPED,
        article("lede", " ".join([words(4, 25), *SENTENCES[1:]])),
        article("reprint", f"{STORY} {words(5, 30)}", "Quay boss in the pay of a shipping line"),
    ]
    run = Files([article("libel"), *versions])
    assert run.json("block", "libel")["cause"] == ""
    again = [each | {"id": f"{each['id']}-again"} for each in versions]
    assert blocked(again) == [each["id"] for each in again]


def test_versions_that_agree_with_each_other_are_no_template():
    longer = [article(f"longer-{n}", f"{STORY} {words(n, 100)}") for n in range(4)]
    Files([*longer, article("libel", STORY.replace("clerk said", "judge said"))]).json(
        "block", "libel"
    )
    assert blocked(STOPPED[:2]) == ["weekday", "figure"]


@pytest.mark.parametrize("chosen", range(4))
def test_versions_with_a_word_of_their_own_each_are_no_template(chosen):
    edits = [("claimed", "alleged"), ("spared", "excused"), ("discuss", "debate"), ("look", "peer")]
    versions = [article(f"v{n}", STORY.replace(*edit)) for n, edit in enumerate(edits)]
    assert Files([article("libel"), *versions]).json("block", f"v{chosen}")["cause"] == ""
    assert blocked(STOPPED[:2]) == ["weekday", "figure"]


@pytest.mark.parametrize("settings", [(), STATE])
@pytest.mark.parametrize("others", [1, 5])
def test_other_stories_above_the_same_footer_pass(settings, others):
    def page(id, text):
        return {"id": id, "text": f"{text} {FOOTER}"}

    libel = words("libel", 25)
    run = Files(
        [*(page(f"s{n}", words(n, 25)) for n in range(others)), page("x", libel)], *settings
    )
    assert "other kept events have it too, such as s0" in run.json("block", "x")["cause"]
    later = [page("new", words(9, 25)), page("brief", words(10, 4)), {"id": "f", "text": FOOTER}]
    later += [page("copy", edited(libel, 12)), {"id": "bare", "text": libel}]
    assert blocked(later, *settings) == ["copy", "bare"]


def test_other_notices_from_the_same_template_pass():
    def notice(id, name, sum, street):
        text = (
            f"Notice is hereby given that {name} has been declared bankrupt by the district court. "
            f"The debts are put at {sum} crowns. Creditors must lodge their claims in writing "
            f"within thirty days with the trustee, whose office is in {street} Street. Claims that "
            "come later will be heard only if the estate has not yet been shared out."
        )
        return {"id": id, "text": text}

    first = [notice(name, name, 1000 + n, name[::-1].title()) for n, name in enumerate(NAMES)]
    Files(first).json("block", "Alder")
    later = [notice("other", "Fennel", 7, "Mill"), notice("street", "Gorse", 8, "Redla")]
    later += [notice("same", "Alder", 1000, "Redla"), notice("sum", "Alder", 9, "Redla")]
    assert blocked(later) == ["same", "sum"]


@pytest.mark.parametrize("settings", [(), STATE])
def test_the_text_of_a_blocked_edit_is_stopped_under_any_id_until_the_lift(settings):
    first = Files([story(1)], *settings)
    first.json("block", "story-1")
    removed = {"id": "story-1", "text": "This article has been removed."}
    events = [story(2, "early"), story(3, "story-1"), copy(3), removed, removed | {"id": "other"}]
    assert blocked(events, *settings) == ["story-1", "copy-3", "story-1"]
    assert blocked([story(3, "next-day")], *settings) == ["next-day"]
    record = Path("state/releases.jsonl" if settings else "duplicates.jsonl.releases").read_text()
    assert not any(word in record for word in story(3)["text"].split() if len(word) > 5)
    assert first.json("block", "story-1", "--lift")["result"] == "lifted"
    assert blocked([story(3, "after")], *settings) == []


def test_under_a_blocked_id_only_an_emptied_event_passes():
    Files([article("x")]).json("block", "x")
    hidden = [
        {"id": "x", "title": TITLE, "summary": STORY},
        {"id": "x", "title": TITLE, "text": {"html": STORY}},
        {"id": "x", "text": {"html": STORY}},
        {"id": "x", "title": TITLE, "text": '<img src="https://news.example/page.png">'},
    ]
    assert blocked([*hidden, article("x", "", ""), story(1)]) == ["x"] * 4
    assert len(Path("clean.jsonl").read_text().splitlines()) == 2


def test_a_row_number_in_another_file_is_stopped_only_with_a_related_text():
    Files([story(1, "17")], *STATE).json("block", "17")
    reworded = {"id": "17", "text": edited(story(1)["text"], *range(0, 80, 8))}
    assert blocked([story(2, "17")], *STATE, name="other.jsonl") == []
    assert blocked([reworded], *STATE, name="third.jsonl") == ["17"]


def test_a_label_blocks_nothing():
    ignoring = ("--revisions", "ignore")
    run = Files([story(1, "doc"), story(2, "doc")], *ignoring)
    assert "in.jsonl:1, in.jsonl:2" in run.run("block", "doc").stderr
    run.json("block", "in.jsonl:1")
    assert run.json("explain", "in.jsonl:2")["events"][0]["withheld_for"] is None
    assert blocked([story(3, "doc"), copy(1)], *ignoring) == ["copy-1"]


@pytest.mark.parametrize("field", ["id", "no-id"])
def test_blocks_of_one_line_on_two_days_are_lifted_one_at_a_time(field):
    def day(*numbers):
        return Files([{field: f"s{n}", "text": story(n)["text"]} for n in numbers], *STATE)

    day(1).json("block", "in.jsonl:1")
    second = day(2, 2)
    assert second.json("explain", "in.jsonl:1")["events"][0]["withheld_for"] is None
    assert second.json("block", "in.jsonl:1")["result"] == "blocked"
    assert second.json("block", "in.jsonl:1", "--lift")["result"] == "lifted"
    assert second.json("block", "in.jsonl:1", "--lift")["result"] == "not_blocked"
    assert blocked([copy(1), copy(2)], *STATE) == ["copy-1"]

    day(3).json("block", "in.jsonl:1")
    fourth = day(4)
    choices = fourth.run("block", "in.jsonl:1", "--lift").stderr.split("Name one: ")[1]
    assert fourth.json("block", choices.split(",")[0], "--lift")["result"] == "lifted"
    assert blocked([copy(1, "one"), copy(3, "three")], *STATE) == ["three"]


@pytest.mark.parametrize("settings", [(), STATE])
def test_a_released_event_is_blocked_only_if_it_is_chosen(settings):
    run = Files([story(1, "scraper"), copy(1, "ours")], *settings)
    run.json("release", "ours")
    run.json("block", "scraper")
    assert run.json("explain", "ours")["events"][0]["withheld_for"] is None
    edit = copy(1, "ours", "corrected")
    later = Files([edit, copy(1, "theirs", "stolen")], *settings, name="later.jsonl")
    assert later.clean.read_text() == json.dumps(edit) + "\n"
    later.json("block", "ours")
    assert blocked([copy(1, "ours", "again")], *settings) == ["ours"]


def test_an_event_that_was_released_for_another_story_cannot_be_edited_into_this_one():
    run = Files([story(1), story(2), copy(2)], *STATE)
    run.json("release", "copy-2")
    run.json("block", "story-1")
    assert blocked([copy(1, "copy-2")], *STATE) == ["copy-2"]


def test_after_the_lift_a_blocked_edit_can_be_released():
    first = Files([story(1)], *STATE)
    first.json("block", "story-1")
    later = Files([story(2, "story-1")], *STATE, name="later.jsonl")
    later.json("block", "story-1", "--lift")
    assert later.json("release", "story-1")["result"] == "released"


def test_a_blocked_event_takes_its_number_in_python():
    Files([story(1)], *STATE).json("block", "story-1")
    event = {"text": story(2)["text"]}
    with Deduplicator(state_dir="state") as deduplicator:
        assert [v.reason for v in deduplicator.add_all([copy(1), event])] == ["blocked", "new"]
        assert deduplicator.add(event).outcome == "duplicate"


def test_a_release_during_a_trial_is_recorded_and_makes_an_original():
    trial = Files([story(1), copy(1)], *STATE, "--mode", "tag")
    clean = trial.clean.read_bytes()
    assert trial.json("release", "copy-1")["cause"] == "--mode tag put it there"
    assert trial.json("release", "copy-1")["cause"] == "it was released before"
    assert (trial.clean.read_bytes(), trial.json("audit")["actions"]["count"]) == (clean, 2)
    later = Files([copy(1, "third")], *STATE, name="later.jsonl")
    assert json.loads(later.duplicates.read_text())["lineage"]["original_id"] == "copy-1"


def test_many_releases_read_the_files_no_more_often_than_two(monkeypatch):
    files = Files([make(n) for n in range(30) for make in (story, copy)], *STATE)
    values = {"clean": "clean.jsonl", "duplicates": "duplicates.jsonl", "state_dir": "state"}
    readings, read = [], InputFile.__iter__
    monkeypatch.setattr(InputFile, "__iter__", lambda file: readings.append(1) or read(file))

    def readings_to_release(lines):
        readings.clear()
        with open_run(build_settings(ToolSettings, values), ["in.jsonl"]) as run:
            outcomes = act(run, "release", [Target(f"in.jsonl:{n}") for n in lines], None, 0)
        assert {outcome.result for outcome in outcomes} == {"released"}
        return len(readings)

    assert readings_to_release([2, 4]) == readings_to_release(range(6, 61, 2))
    assert files.json("audit")["released"] == 30
