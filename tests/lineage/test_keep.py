"""The tools, on a run with --keep, whose originals may come after their copies."""

import json

import pytest

from tests.corpus.helpers import as_events, families, saved
from tests.files.conftest import in_an_empty_directory  # noqa: F401
from tests.files.helpers import firstcopy
from tests.files.tables import read, write
from tests.matching.helpers import story

A, B = story("a"), story("b")
TEXTS = [" ".join(B.split()[:54]), f"It cost 5 crowns. {A}", B, f"It cost 500 crowns. {A}"]


def ran(texts, given="jsonl", written="jsonl"):
    """What the tools are told of the run."""
    outputs = "--clean", f"clean.{written}", "--duplicates", f"copies.{written}"
    arguments = write(f"in.{given}", as_events(texts)), *outputs
    assert firstcopy("file", *arguments, "--keep", "longest").exit_code == 0
    return arguments


@pytest.mark.parametrize(
    ("given", "written"),
    [("jsonl", "jsonl"), ("jsonl", "parquet"), ("csv", "csv"), ("parquet", "parquet")],
)
def test_audit_passes_it_before_and_after_a_release(given, written):
    arguments = ran([*TEXTS, *families(0, 100)], given, written)
    result = firstcopy("audit", *arguments, "--json")
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["unchecked"] == {}

    assert firstcopy("release", "e0", *arguments).exit_code == 0
    assert firstcopy("audit", *arguments).exit_code == 0
    clean = read(f"clean.{written}")
    assert clean[-1]["id"] == "e0"
    assert all(row.get("cluster") == (None if written == "jsonl" else row["id"]) for row in clean)


def test_audit_passes_a_table_without_duplicates():
    assert firstcopy("audit", *ran(TEXTS[2:], "csv", "csv")).exit_code == 0


def test_audit_still_finds_an_event_that_was_lost():
    arguments = ran(TEXTS)
    saved(read("clean.jsonl")[:-1], "clean.jsonl")
    assert firstcopy("audit", *arguments).exit_code == 1


def test_explain_gives_the_reasons_of_that_order():
    arguments = ran(TEXTS)

    def original_of(id):
        [event] = json.loads(firstcopy("explain", id, *arguments, "--json").stdout)["events"]
        return event["reason"], event["original"] and event["original"]["id"]

    assert original_of("e0")[0] == "near"
    assert original_of("e1") == ("differs", "e3")
    assert original_of("e3")[1] is None


@pytest.mark.parametrize("tool", [["audit"], ["explain", "e0"]])
def test_a_run_that_also_has_a_reference_is_refused_by_name(tool):
    arguments = ran(TEXTS)
    bench = saved([{"text": TEXTS[2]}], "bench")
    firstcopy("file", *arguments, "--keep", "longest", "--against", bench, "--overlap", "13")
    result = firstcopy(*tool, *arguments)
    assert (result.exit_code, "a run with --against" in result.stderr) == (2, True)
