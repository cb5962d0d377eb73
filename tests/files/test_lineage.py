"""`--lineage`: what became of every event."""

import json

import pytest

from tests.events.helpers import OTHER, STORY
from tests.files.helpers import FIRST, OUTPUTS, SECOND, firstcopy, line, run, save
from tests.files.tables import read

PRICED = [
    line(id=n, text=f"{OTHER} It will cost {n} million in all. {STORY[::-1]}") for n in (48, 84)
]


@pytest.mark.parametrize("name", ["lineage.jsonl", "lineage.csv", "lineage.parquet"])
def test_every_event_has_a_flat_row_in_order(name):
    saved = save(FIRST + SECOND + b"{\n" + line(ping=1) + b"".join(PRICED))
    run(saved, "--lineage", name, "--dead-letter", "dead")
    rows = [{key: cell for key, cell in row.items() if cell} for row in read(name)]
    assert [list(row.values())[:4] for row in rows] == [
        ["in:1", "a", "clean", "new"],
        ["in:2", "b", "duplicate", "near"],
        ["in:3", "in:3", "dead_letter", "error"],
        ["in:4", "in:4", "clean", "unchecked"],
        ["in:5", "48", "clean", "new"],
        ["in:6", "84", "clean", "differs"],
    ]
    assert len(rows[0]) == 4
    assert (rows[1]["original_id"], rows[1]["match"]) == ("a", "near")
    assert rows[2]["error"].startswith("an object over several lines")
    assert (rows[5]["original_source"], rows[5]["difference"]) == ("in:5", "figure")


@pytest.mark.parametrize("name", ["lineage.jsonl", "lineage.csv"])
def test_the_tools_take_from_it_why_an_event_was_kept(name):
    run(save(PRICED[0], "monday"), "--state-dir", "state")
    arguments = (
        save(PRICED[1] + FIRST + SECOND),
        *OUTPUTS,
        "--state-dir",
        "state",
        "--lineage",
        name,
    )
    firstcopy("file", *arguments)
    [account] = json.loads(firstcopy("explain", "84", *arguments, "--json").stdout)["events"]
    assert (account["reason"], account["original"]["source"]) == ("differs", "monday:1")
    assert firstcopy("release", "b", *arguments).exit_code == 0
    assert firstcopy("audit", *arguments).exit_code == 0
