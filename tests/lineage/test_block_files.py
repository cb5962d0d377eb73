import json
from pathlib import Path

import pytest

from tests.lineage.helpers import Files, copy, story


@pytest.mark.parametrize("state", [(), ("--state-dir", "state")])
def test_a_block_withholds_text_and_bars_releases_until_it_is_lifted(state):
    run = Files([story(1, title="Mayor in court"), copy(1), story(2), copy(2)], *state)
    assert run.json("block", "story-1", "--who", "Ada")["result"] == "blocked"
    notes = Path("state/releases.jsonl" if state else "duplicates.jsonl.releases")
    with notes.open("a") as file:
        file.write('{"type": "ans')  # as a crash leaves it

    [account] = run.json("explain", "copy-1")["events"]
    assert (account["withheld_for"], account["original"]["diff"]) == ("in.jsonl:1", None)
    assert "Mayor" not in run.run("explain", "story-1").stdout + notes.read_text()
    assert "taken down" in run.json("release", "copy-1", status=1)["cause"]
    assert run.json("release", "copy-2", "--who", "Bo")["result"] == "released"
    assert run.json("audit")["blocks"] == [{"source": "in.jsonl:1", "id": "story-1"}]

    assert run.json("block", "in.jsonl:1", "--lift")["result"] == "lifted"
    assert run.json("release", "copy-1")["result"] == "released"
    actions = run.json("audit")["actions"]["listed"]
    assert [each["result"] for each in actions] == [
        "blocked", "refused", "released", "lifted", "released"
    ]  # fmt: skip
    assert (actions[0]["who"], actions[2]["who"]) == ("Ada", "Bo")


def test_a_block_in_a_directory_without_state_is_refused():
    run = Files([story(1)])
    result = run.run("block", "story-1", "--state-dir", "mistyped")
    assert (result.exit_code, Path("mistyped").exists()) == (2, False)


@pytest.mark.parametrize("state", [(), ("--state-dir", "state")])
def test_the_next_run_sets_copies_and_edits_aside(state):
    Files([story(1), story(2)], *state).json("block", "story-1")
    later = Files([copy(1), story(3, "story-1"), story(4)], *state, name="later.jsonl")
    lineages = [json.loads(line)["lineage"] for line in later.duplicates.read_text().splitlines()]
    assert [(each["match"], each["original_id"]) for each in lineages] == [
        ("blocked", "story-1")
    ] * 2
    assert later.json("audit")["blocked"] == 2
