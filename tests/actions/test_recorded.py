"""Blocks and releases that an earlier release recorded on files still hold."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.actions.recorded import HERE, PASSING, STOPPED
from tests.actions.test_takedowns import STATE, blocked
from tests.lineage.helpers import copy, firstcopy

RUN = ("in.jsonl", "--clean", "clean.jsonl", "--duplicates", "duplicates.jsonl", *STATE, "--json")


@pytest.fixture(autouse=True)
def in_that_run_s_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(HERE / "files.tar.gz") as archive:
        archive.extractall(filter="data")


def result(*arguments):
    return json.loads(firstcopy(*arguments, *RUN).stdout)["result"]


def test_the_blocks_hold_and_spare_what_was_released():
    events = [*STOPPED, *PASSING, copy(1, "copy-1", "corrected")]
    for _ in range(2):
        assert blocked(events, *STATE) == [each["id"] for each in STOPPED]
    assert Path("state/releases.jsonl").read_text().count('"measured"') == 2


def test_they_hold_without_a_state_to_measure_them_against():
    Path("state/releases.jsonl").rename("duplicates.jsonl.releases")
    assert blocked([*STOPPED, *PASSING]) == [each["id"] for each in STOPPED]


def test_they_can_be_lifted_and_nothing_is_done_twice():
    assert json.loads(firstcopy("audit", *RUN).stdout)["passed"]
    assert (result("release", "copy-1"), result("block", "libel")) == (
        "already_clean",
        "already_blocked",
    )
    assert [result("block", id, "--lift") for id in ("story-3", "story-1")] == [
        "not_blocked",
        "lifted",
    ]
    assert blocked(STOPPED, *STATE) == ["reprint"]
