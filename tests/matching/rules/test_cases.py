"""Invented streams, through the command. A letter for each line: clean, duplicate or dead."""

import json
from pathlib import Path

import pytest

from tests.files.helpers import entries, run, save

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = save("\n".join(case["lines"]).encode())
    assert run(source, "--dead-letter", "dead", *case["flags"]).exit_code == 0
    letters = ["c"] * len(case["lines"])
    for letter, output in (("d", "duplicates"), ("x", "dead")):
        for entry in entries(output):
            letters[int(entry["lineage"]["source"].rpartition(":")[2]) - 1] = letter
    assert "".join(letters) == case["expect"]
