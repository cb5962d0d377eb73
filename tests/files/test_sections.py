"""Several sources and tenants, over files and in Python."""

import logging
from pathlib import Path

import pytest

import firstcopy
from tests.events.helpers import COPY, OTHER, STORY
from tests.files.helpers import OUTPUTS, content, entries, files, line, run, save
from tests.files.helpers import firstcopy as command

SETTINGS = """
inputs:
  rss: {id: guid, text: description, max-event-size: 1KiB}
scope: tenant
prefer: [cms, rss]
retractions: retractions.jsonl
dead-letter: letters
scopes:
  jobs: {distinct-by: [city]}
  trial: {mode: tag}
"""
FEEDS = "rss.csv", "cms.jsonl", "--config", "settings.yaml"


@pytest.fixture
def feeds():
    save(SETTINGS.encode(), "settings.yaml")
    rows = [
        ("guid", "tenant", "City", "description"),
        ("r1", "news", "", STORY),
        ("r2", "jobs", "Oslo", OTHER),
        ("r3", "jobs", "Bergen", OTHER),
        ("r4", "jobs", "Oslo", OTHER),
        ("r5", "trial", "", STORY),
        ("r6", "trial", "", COPY),
        ("r7", "news", "", OTHER * 8),
    ]
    save("".join('"' + '","'.join(row) + '"\n' for row in rows).encode(), "rss.csv")
    cms = [("c1", "news", COPY), ("c2", "trial", STORY), ("c3", "news", OTHER * 8)]
    save(b"".join(line(id=i, tenant=t, text=text) for i, t, text in cms), "cms.jsonl")


def test_each_file_and_each_scope_has_its_own_settings(feeds):
    result = run(*FEEDS, "--lineage", "lineage")
    assert result.exit_code == 0, result.stderr
    assert [one["reason"] for one in entries("lineage")] == [
        "new", "new", "new", "exact", "new", "near", "error", "preferred", "preferred", "new",
    ]  # fmt: skip
    kept = [one.get("guid") or one["id"] for one in entries("clean")]
    assert kept == ["r1", "r2", "r3", "r5", "r6", "c1", "c2", "c3"]
    assert entries("letters")[0]["event"] is None
    assert "2 kept events were replaced" in result.stderr and "names rss" not in result.stderr


def test_what_is_replaced_blocked_or_lifted_is_retracted(feeds):
    run(*FEEDS)
    for flags in ((), (), ("--lift",)):
        assert command("block", "r3", *FEEDS, *OUTPUTS, *flags).exit_code == 0
    told = [
        (one["id"], one["cause"], one["replaced_by_id"]) for one in entries("retractions.jsonl")
    ]
    assert told == [("r1", "replaced", "c1"), ("r3", "blocked", None), ("r3", "lifted", None)]


def test_pairs_reads_each_file_in_its_own_way():
    save(line(id="a", text=STORY), "train.jsonl"), save(line(n="b", question=STORY), "test.jsonl")
    section = "--inputs", "test={id: n, text: question}"
    command("pairs", "train.jsonl", "--against", "test.jsonl", *section, "--output", "pairs")
    assert entries("pairs") == [{"id": "a", "other_id": "b", "similarity": 1}]


def test_only_a_reference_can_have_a_format_of_its_own():
    save(line(text=STORY), "train.jsonl"), save(STORY.encode(), "test.txt")
    section = "--inputs", "test={format: text}"
    assert "inputs: test: format cannot be text" in run("train.jsonl", "test.txt", *section).stderr
    assert files() == ["test.txt", "train.jsonl"]
    assert run("train.jsonl", "--against", "test.txt", *section).exit_code == 0
    assert (content("clean"), len(entries("duplicates"))) == (b"", 1)


def test_a_scope_that_no_event_has_is_pointed_out(feeds):
    assert "scopes names" not in run(*FEEDS).stderr
    misspelt = run(*FEEDS, "--scopes", "job={threshold: 0.9}")
    assert "scopes names job, but no event has such a scope." in misspelt.stderr


def test_a_name_that_no_file_has_is_pointed_out():
    save(line(text=STORY), "cms.jsonl")
    told = run("cms.jsonl", "--prefer", "cms,wire", "--inputs", "CMS={id: guid}").stderr
    assert "--prefer names wire, but" in told and "inputs names CMS, but" in told
    assert "names cms" not in told


@pytest.mark.parametrize("flag", ["--origin", "--distinct-by"])
def test_a_field_that_no_event_has_is_pointed_out(flag, caplog):
    save(line(text=STORY, city="Oslo"))
    with caplog.at_level(logging.WARNING):
        run("in", flag, "city")
        assert not caplog.text
        run("in", flag, "town")
    assert "looked for town; they have text, city" in caplog.text


def test_a_scope_is_erased_from_a_state_directory():
    state = "--state-dir", "state"
    save(line(t="acme", text=STORY) + line(t="other", text=STORY), "monday")
    run("monday", "--scope", "t", *state)
    assert "held of it: 1." in command("erase", "--scope", "acme", *state).stdout
    run(str(Path("monday").rename("tuesday")), "--scope", "t", *state)
    assert [one["t"] for one in entries("clean")] == ["acme"]


def test_a_scope_is_erased_in_python():
    events = [{"t": 7, "text": STORY}, {"t": 8, "text": STORY}]
    with firstcopy.Deduplicator(scope="t", state_dir="state") as deduplicator:
        deduplicator.add_all(events)
        assert deduplicator.erase(7) == 1
    with firstcopy.Deduplicator(scope="t", state_dir="state") as deduplicator:
        assert [one.reason for one in deduplicator.add_all(events)] == ["new", "exact"]
    with firstcopy.Deduplicator() as one, pytest.raises(firstcopy.FirstcopyError, match="scope="):
        one.erase("acme")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prefer": ["cms"]}, "prefer needs origin"),
        ({"scope": "t", "scopes": {"a": {"prefer": ["cms"]}}}, "prefer needs origin"),
        ({"inputs": {"rss": {"id": "guid"}}}, "no input is named rss"),
    ],
)
def test_python_refuses_what_needs_the_name_of_a_file_or_topic(settings, message):
    for call in (firstcopy.Deduplicator, lambda **given: firstcopy.deduplicate([STORY], **given)):
        with pytest.raises(firstcopy.FirstcopyError, match=message):
            call(**settings)


@pytest.mark.parametrize("flag", ["--title", "--origin", "--distinct-by"])
def test_an_optional_field_that_no_event_has_gets_a_warning(flag, caplog):
    save(line(id="a", text=STORY) + line(id="b", text=OTHER, place="Oslo"), "in.jsonl")
    warning = f"{flag} has no effect on the first 2 events: looked for plaec; they have id, text"
    assert run("in.jsonl", flag, "place").exit_code == 0 and not caplog.text
    assert run("in.jsonl", flag, "plaec").exit_code == 0 and warning in caplog.text
