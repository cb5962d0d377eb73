"""On files, audit and explain pass over what is ordinary. That must never change an answer."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from firstcopy.files.formats.reading import Reading
from firstcopy.lineage import audit
from firstcopy.lineage.audit.record_locations import RecordLocations
from firstcopy.lineage.reader.base import RunReader
from firstcopy.lineage.reader.clean_lines import CleanLineMatcher
from firstcopy.lineage.reader.files import FileRunReader
from tests.lineage.helpers import Files, copy, story

SETTINGS = [
    (),
    ("--mode", "tag"),
    ("--scope", "site", "--lineage", "lineage.jsonl"),
    ("--stories", "on", "--lineage", "lineage.jsonl"),
    ("--state-dir", "state"),
]
LINEAGE = {
    "source": ["in.jsonl:1", "in.jsonl:30", "in.jsonl:999", "other.jsonl:2", ""],
    "original_source": ["in.jsonl:1", "in.jsonl:2", "in.jsonl:39", "other.jsonl:2", None],
    "id": ["id-1", None],
    "original_id": ["id-1", None],
    "similarity": [0.8, 1, "nan", None],
    "threshold": [0.99, 0.1, "nan", None],
    "scheme": ["word:2/v2", "word:3/v999", None],
    "match": ["blocked", "excerpt", None],
    "reason": ["near", "released", "new", None],
    "relation": ["excerpt"],
    "story": ["id-1", None],
    "released": [True],
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    whole = Reading.of
    monkeypatch.setattr(Reading, "of", lambda *given: replace(whole(*given), block_bytes=4000))


def any_event(chance):
    seed, id = chance.randrange(8), f"id-{chance.randrange(30)}"
    excerpt = {"id": id, "text": " ".join(story(seed)["text"].split()[:45])}
    event = chance.choice([story(seed), story(seed, id), copy(seed, id), excerpt, {"id": id}])
    return b"not JSON" if chance.random() < 0.05 else event | {"site": chance.choice("aab")}


def any_run(chance, settings):
    if "--state-dir" in settings:
        Files([story(0)], *settings, name="earlier.jsonl")
    run = Files([any_event(chance) for _ in range(40)], *settings)
    set_aside = [json.loads(line)["lineage"] for line in run.duplicates.read_bytes().splitlines()]
    for lineage in chance.sample(set_aside, 2):
        run.run("release", lineage["source"])
    return run


def tampered(chance, lines):
    at = chance.randrange(len(lines))
    line = json.loads(lines[at])
    lineage = line.get("lineage", line if "outcome" in line else None)
    if lineage and chance.random() < 0.7:
        name = chance.choice(list(LINEAGE))
        lineage[name] = chance.choice(LINEAGE[name])
        return [*lines[:at], json.dumps(line).encode(), *lines[at + 1 :]]
    others = lines[:at] + lines[at + 1 :]
    altered = [*lines[:at], lines[at].replace(b"site", b"Site"), *lines[at + 1 :]]
    return chance.choice([others, altered, [*others, lines[at]], [*lines, lines[at]]])


def without_shortcuts(monkeypatch, run, *arguments):
    with monkeypatch.context() as patch:
        patch.setattr(audit, "check_in_one_pass", lambda _: None)
        patch.setattr(FileRunReader, "select", RunReader.select)
        patch.setattr(FileRunReader, "entries_naming", RunReader.entries_naming)
        return run.run(*arguments).stdout


@pytest.mark.parametrize("settings", SETTINGS, ids=" ".join)
def test_audit_finds_the_same_as_the_full_checks(settings, monkeypatch):
    chance = random.Random(str(settings))
    run, failed = any_run(chance, settings), 0
    files = [run.clean, run.duplicates, run.duplicates, *Path().glob("lineage.jsonl")]
    for _ in range(30):
        whole = (file := chance.choice(files)).read_bytes()
        file.write_bytes(b"\n".join(tampered(chance, whole.splitlines())) + b"\n")
        report = run.run("audit", "--json").stdout
        assert report == without_shortcuts(monkeypatch, run, "audit", "--json")
        failed += not json.loads(report)["passed"]
        file.write_bytes(whole)
    assert failed >= 10
    assert run.json("audit")["passed"]


@pytest.mark.parametrize("settings", SETTINGS, ids=" ".join)
def test_explain_says_the_same_as_after_reading_everything(settings, monkeypatch):
    chance = random.Random(str(settings))
    run = any_run(chance, settings)
    for name in ("story-1", "id-3", "id-4", *(f"in.jsonl:{n}" for n in (1, 2, 17, 40))):
        said = run.run("explain", name, "--json").stdout
        assert said == without_shortcuts(monkeypatch, run, "explain", name, "--json")


def test_only_the_records_in_question_are_looked_at_one_by_one(monkeypatch):
    run, seen = Files([make(n) for n in range(50) for make in (story, copy)]), []
    for kind, name in ((RecordLocations, "_location"), (CleanLineMatcher, "match")):
        method = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *given, m=method: seen.append(1) or m(*given))
    assert run.json("audit")["similarities"] == 50
    assert not seen
    assert run.json("explain", "story-7")["events"][0]["copy_count"] == 1
    assert len(seen) == 1
    run.json("release", "copy-7")
    assert run.json("audit")["released"] == 1
    assert len(seen) < 12
