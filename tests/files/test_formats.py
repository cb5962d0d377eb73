"""Every format gives the same verdicts, and the tools follow a run from any to any."""

import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest

from firstcopy import Deduplicator
from firstcopy.files.formats.reading import Reading
from firstcopy.files.places import place_at
from firstcopy.files.reader import InputError, InputFile
from firstcopy.files.sinks import table_file
from tests.events.helpers import STORY
from tests.files.helpers import FIRST, SECOND, content, files, firstcopy, run, save
from tests.files.tables import AWKWARD, EVENTS, KEPT, SET_ASIDE, ids, read, write

FORMATS = ["jsonl", "json", "csv", "parquet"]
ROUTES = [(one, other) for one in FORMATS for other in FORMATS] + [
    ("arrow", "arrows"), ("arrows.gz", "arrow"), ("parquet", "arrow"), ("jsonl", "arrows"),
    ("tsv.gz", "csv.zst"), ("csv.xz", "tsv.bz2"), ("jsonl.zst", "jsonl.xz"),
    ("json.bz2", "json.zst"), ("jsonl.bz2", "jsonl.bz2"),
]  # fmt: skip


@pytest.mark.parametrize(("given", "wanted"), ROUTES)
def test_a_run_from_any_format_to_any_is_audited_explained_and_released(given, wanted):
    clean, duplicates = f"clean.{wanted}", f"duplicates.{wanted}"
    arguments = write(f"in.{given}"), "--clean", clean, "--duplicates", duplicates
    assert firstcopy("file", *arguments).exit_code == 0
    assert (ids(clean), ids(duplicates)) == (KEPT, SET_ASIDE)
    assert (read(clean)[1]["text"], str(read(clean)[1]["views"])) == (AWKWARD, str(2**60))

    [account] = json.loads(firstcopy("explain", "b", *arguments, "--json").stdout)["events"]
    assert (account["reason"], account["original"]["id"]) == ("near", "007")
    assert account["original"]["diff"]
    for released in (["d"], ["d", "b"]):
        assert firstcopy("release", released[-1], *arguments).exit_code == 0
        assert (ids(clean), ids(duplicates)) == (KEPT + released, SET_ASIDE)
        audit = firstcopy("audit", *arguments)
        assert audit.exit_code == 0, audit.output
    assert read(clean)[3]["text"] == AWKWARD


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_an_audit_sees_a_row_that_was_changed(form):
    arguments = write(f"in.{form}"), "--clean", f"clean.{form}", "--duplicates", f"copies.{form}"
    firstcopy("file", *arguments)
    write(f"clean.{form}", [EVENTS[0] | {"views": 4}, EVENTS[2], EVENTS[4]])
    audit = firstcopy("audit", *arguments)
    assert (audit.exit_code, "is in no output" in audit.output) == (1, True)


def test_inputs_of_several_formats_make_one_table():
    parts = write("a.parquet", EVENTS[:2]), write("b.jsonl", [EVENTS[2] | {"site": "x"}])
    assert run(*parts, write("c.csv", EVENTS[3:]), "--clean", "all.parquet").exit_code == 0
    assert [(row["id"], row["views"], row["site"]) for row in read("all.parquet")] == [
        ("007", "3", None), ("c", str(2**60), "x"), ("e", "5", None),
    ]  # fmt: skip


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_table_of_duplicates_has_the_lineage_in_columns(form):
    run(write("in.parquet"), "--duplicates", f"copies.{form}")
    row = read(f"copies.{form}")[1]
    assert list(row)[:4] == ["id", "text", "views", "lineage_source"]
    assert (row["lineage_original_source"], row["lineage_match"]) == ("in.parquet:3", "exact")
    assert row["lineage_similarity"] == (1.0 if form == "parquet" else "1.0")
    again = run(f"copies.{form}", "--duplicates", f"again.{form}")
    assert "has a column lineage_source of its own" in again.stderr


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_dead_letters_as_a_table(form):
    arguments = save(FIRST + b"{cut\n\xff\n"), "--dead-letter", f"dead.{form}"
    assert run(*arguments).exit_code == 0
    cut, latin = read(f"dead.{form}")
    assert (cut["source"], cut["event"], latin["event_base64"]) == ("in:2", "{cut", "/w==")
    audit = firstcopy("audit", *arguments, "--clean", "clean", "--duplicates", "duplicates")
    assert audit.exit_code == 0, audit.output


def test_without_outputs_it_counts():
    result = firstcopy("file", write("in.csv"))
    assert (result.exit_code, files()) == (0, ["in.csv"])
    assert "  duplicates   2  40.0%  (1 exact, 1 near)" in result.stderr


def test_tune_reads_a_table():
    assert firstcopy("tune", write("in.parquet"), "--report", "report.html").exit_code == 0
    assert "in.parquet" in Path("report.html").read_text()


def test_json_lines_stay_lines_under_the_name_json():
    run(save(FIRST + SECOND), "--clean", "clean.json")
    assert content("clean.json") == FIRST


@pytest.mark.parametrize(
    "name", ["in.parquet", "in.arrow", "in.arrows", "in.json", "in.csv", "in.csv.zst", "in.json.xz"]
)
def test_a_file_that_is_cut_short_replaces_nothing(name):
    whole = content(write(name, EVENTS[:4]))
    for length in (len(whole) - 20, len(whole) - 60):
        save(b"yesterday's", "clean.parquet")
        result = run(save(whole[:length], name), "--clean", "clean.parquet")
        assert (result.exit_code, content("clean.parquet")) == (1, b"yesterday's")
        assert f"cannot read {name}" in result.stderr
        assert "cut short" in result.stderr
        assert files() == ["clean.parquet", name]


def test_without_pyarrow_parquet_names_its_extra(monkeypatch):
    write("in.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "install 'firstcopy[parquet]'" in run("in.parquet").stderr
    assert "install 'firstcopy[parquet]'" in run(save(FIRST), "--clean", "a.parquet").stderr


def items_of(array, **options):
    batches = InputFile(place_at(save(array)), Reading(**options))
    return [record.value for batch in batches for record in batch]


@pytest.mark.parametrize("block", [1, 5, 64, 4096])
def test_the_items_of_an_array_do_not_depend_on_where_blocks_end(block):
    rng = random.Random(block)
    leaves = ['"],[{\\', "é😀", -1.5e-7, 10**30, True, None, [], {}, float("-inf")]
    items = [{"a": rng.choices(leaves, k=3)} for _ in range(30)] + leaves
    for ascii_only in (True, False):
        written = [json.dumps(item, ensure_ascii=ascii_only).encode() for item in items]
        array = b"\xef\xbb\xbf[\r\n" + b" ,\n".join(written) + b"]\n\n"
        assert items_of(array, block_bytes=block) == written


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (b'[{"a": 1},]', "item 2 is not valid JSON"),
        (b'[{"a": 1}, {"a": x}]', "item 2 is not valid JSON"),
        (b'[{"a": 1} {"a": 2}]', "a comma is missing after item 1"),
        (b'[{"a": 1}] [{"a": 2}]', "more after the end"),
        (b'[{"a": 1}', "cut short"),
        (b'[{"a": "' + b"x" * 2**22, "item 1 does not end within"),
        (b'[{"a": ' + b"[" * 10**5, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_array_says_where(array, cause):
    with pytest.raises(InputError, match=cause):
        items_of(array, max_size=100)


@pytest.mark.parametrize("form", ["jsonl", "csv.gz", "parquet"])
def test_a_table_of_columns_is_published_only_whole(form):
    name, types = f"t.{form}", {"id": "string", "hash": "uint64", "signature": "list<uint32>"}
    columns = {"id": [STORY], "hash": np.array([2**63], np.uint64)}
    columns["signature"] = np.array([[1, 2]], np.uint32)
    with table_file(name, types) as add:
        add(columns)
    with pytest.raises(KeyboardInterrupt), table_file(name, types) as add:
        add(columns | {"id": ["later"]})
        raise KeyboardInterrupt
    expected = [STORY, str(2**63), "[1,2]"] if "csv" in form else [STORY, 2**63, [1, 2]]
    assert ([list(row.values()) for row in read(name)], files()) == ([expected], [name])


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_later_run_and_python_heed_a_block(form):
    outputs = "--clean", f"clean.{form}", "--duplicates", f"copies.{form}", "--state-dir", "state"
    firstcopy("file", write(f"in.{form}"), *outputs)
    assert firstcopy("block", "007", f"in.{form}", *outputs).exit_code == 0
    result = firstcopy("file", write(f"later.{form}", EVENTS[1:3]), *outputs)
    assert "1 blocked" in result.stderr
    assert read(f"copies.{form}")[0]["lineage_match"] == "blocked"
    with Deduplicator(state_dir="state") as deduplicator:
        assert deduplicator.add(STORY).reason == "blocked"
