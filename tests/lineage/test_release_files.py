import gzip
import json
import os
import subprocess
import sys

import pytest

from tests.lineage.helpers import Files, copy, story
from tests.support.processes import wait_for

FEED = [story(1), copy(1), story(2), copy(2)]


def test_the_line_is_added_to_clean_once_and_marked():
    run = Files([story(1), b" " + json.dumps(copy(1)).encode() + b"\r", story(2), copy(2)])
    clean, others = run.clean.read_bytes(), run.duplicates.read_bytes().splitlines()[-1]
    assert run.run("release", "copy-1").stdout == "Released. copy-1 (in.jsonl:2) is now in clean.\n"
    for which in ("copy-1", "in.jsonl:2"):
        assert run.json("release", which)["cause"] == "it was released before"
    assert run.clean.read_bytes() == clean + b" " + json.dumps(copy(1)).encode() + b"\r\n"
    marked, unmarked = run.duplicates.read_bytes().splitlines()
    assert (json.loads(marked)["lineage"]["released"], unmarked) == (True, others)
    assert run.json("audit")["released"] == 1
    assert "near duplicate, since released" in run.run("explain", "copy-1").stdout


def test_gzip_outputs():
    run = Files(FEED, suffix=".gz")
    assert run.json("release", "copy-2")["result"] == "released"
    assert json.loads(gzip.decompress(run.clean.read_bytes()).splitlines()[-1]) == copy(2)
    assert run.json("audit")["released"] == 1


def test_asking_again_completes_an_interrupted_release():
    run = Files(FEED)
    before = run.clean.read_bytes()
    run.json("release", "copy-1")
    after = run.clean.read_bytes(), run.duplicates.read_bytes()
    run.clean.write_bytes(before.rstrip())
    assert run.json("release", "copy-1")["result"] == "released"
    assert (run.clean.read_bytes(), run.duplicates.read_bytes()) == after


def test_several_at_once_release_each_event_once():
    run = Files(FEED)
    commands = [[sys.executable, "-m", "firstcopy", "release", f"copy-{n}"] for n in (1, 1, 2)]
    processes = [subprocess.Popen([*command, *run.arguments]) for command in commands]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert run.json("audit")["released"] == 2


@pytest.mark.parametrize(
    ("edit", "by_id"),
    [(story(3, "copy-1"), "already_clean"), (copy(2, "copy-1"), "released")],
    ids=["kept", "set aside"],
)
def test_a_later_edit_supersedes(edit, by_id):
    run = Files([*FEED, edit])
    before = run.clean.read_bytes()
    assert run.json("release", "in.jsonl:2", status=1)["cause"] == "it was edited by in.jsonl:5"
    assert run.clean.read_bytes() == before
    outcome = run.json("release", "copy-1")
    assert (outcome["result"], outcome["source"]) == (by_id, "in.jsonl:5")


def test_a_resend_does_not_supersede_and_is_not_released_as_well():
    run = Files([*FEED, copy(1)])
    assert run.json("release", "in.jsonl:2")["result"] == "released"
    assert run.json("release", "copy-1")["result"] == "already_clean"


def test_an_id_counts_within_its_scope():
    run = Files(
        [story(1, site="a"), copy(1, site="a"), story(2, "copy-1", site="b")], "--scope=site"
    )
    ambiguous = run.run("release", "copy-1")
    assert ambiguous.exit_code == 2
    assert "in.jsonl:2 (a), in.jsonl:3 (b)" in ambiguous.stderr
    assert run.json("release", "in.jsonl:2")["result"] == "released"


def test_only_a_duplicate_is_released():
    run = Files([*FEED, b"{"], "--mode", "tag")
    before = run.clean.read_bytes()
    assert run.json("release", "story-1")["cause"] == "it was kept"
    assert run.json("release", "copy-1")["cause"] == "--mode tag put it there"
    assert "dead letter" in run.json("release", "in.jsonl:5", status=1)["cause"]
    assert run.run("release", "story-9").exit_code == 2
    assert run.clean.read_bytes() == before


def test_later_runs_know_the_released_event():
    Files(FEED, "--state-dir", "state").json("release", "copy-1")
    later = Files([copy(1, "third")], "--state-dir", "state", name="later.jsonl")
    lineage = json.loads(later.duplicates.read_bytes())["lineage"]
    assert (lineage["original_id"], lineage["match"]) == ("copy-1", "exact")


def test_an_edit_that_a_later_run_kept_supersedes():
    run = Files(FEED, "--state-dir", "state")
    outputs = {path: path.read_bytes() for path in (run.clean, run.duplicates)}
    Files([story(3, "copy-1")], "--state-dir", "state", name="later.jsonl")
    for path, content in outputs.items():
        path.write_bytes(content)
    assert "a later run" in run.json("release", "copy-1", status=1)["cause"]


def test_a_release_is_refused_while_a_run_writes_the_same_outputs():
    run = Files(FEED)
    lines = b"".join(json.dumps(event).encode() + b"\n" for event in FEED)
    outputs = ["--clean", os.devnull, "--duplicates", run.duplicates]
    before = run.clean.read_bytes()
    command = [sys.executable, "-m", "firstcopy", "file", "-", *outputs]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as stream:
        stream.stdin.write(lines)
        wait_for(lambda: run.duplicates.read_bytes().count(b'"source":"stdin:') == 2, "the run")
        refused = run.run("release", "copy-1")
    assert (refused.exit_code, run.clean.read_bytes()) == (2, before)
    assert "another firstcopy command is writing" in refused.stderr
