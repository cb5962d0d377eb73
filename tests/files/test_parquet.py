import json
import re
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from hashlib import md5

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from firstcopy import deduplicate
from firstcopy.events.arrow import rows_of
from firstcopy.events.decoder import Decoder
from firstcopy.files.formats.reading import Reading
from firstcopy.files.places import place_at
from firstcopy.files.reader import InputFile
from firstcopy.settings.engine import EngineSettings
from tests.events.helpers import COPY, OTHER, STORY
from tests.files.helpers import content, entries, files, firstcopy, line, run, save
from tests.files.tables import EVENTS, KEPT, ids, read, write

OUTPUTS = "--clean", "clean.parquet", "--duplicates", "copies.parquet"
NOON = datetime(2024, 3, 5, 12, tzinfo=UTC)


def test_clean_has_the_columns_and_types_of_the_input():
    table = pa.table(
        {
            "id": pa.array([7, 8, None], pa.uint8()),
            "story": [{"parts": [text, "End."]} for text in (STORY, COPY, OTHER)],
            "view": pa.array(["a", None, "c"], pa.string_view()),
            "site": pa.array(["a"] * 3).dictionary_encode(),
            "at": pa.array([NOON, NOON, None], pa.timestamp("ns", "Asia/Tokyo")),
            "day": [date(2024, 3, 5)] * 3,
            "price": [Decimal("1.50")] * 3,
            "picture": [b"\xff\x00"] * 3,
            "score": pa.array([0.1, None, 1], pa.float32()),
            "tags": pa.array([[("k", 1)]] * 3, pa.map_(pa.string(), pa.int8())),
            "took": pa.array([1, 2, 3], pa.duration("ns")),
        },
        metadata={"origin": "a test"},
    )
    pq.write_table(table, "in", compression="zstd")
    arguments = "in", *OUTPUTS, "--text", "story.parts", "--time", "at", "--scope", "site"
    assert firstcopy("file", *arguments).exit_code == 0
    whole, clean = pq.read_table("in"), pq.read_table("clean.parquet")
    assert clean.equals(pa.concat_tables([whole[:1], whole[2:]]), check_metadata=True)
    assert pq.read_metadata("clean.parquet").row_group(0).column(0).compression == "ZSTD"
    [copy] = read("copies.parquet")
    assert copy["lineage_original_id"] == "7"
    assert copy["lineage_original_time"] == "2024-03-05T12:00:00.000Z"
    assert firstcopy("audit", *arguments).exit_code == 0


def test_the_older_timestamps_of_spark_stay_so():
    far = datetime(9999, 12, 31)
    table = pa.table({"text": [STORY], "until": [far]})
    pq.write_table(table, "in", use_deprecated_int96_timestamps=True, store_schema=False)
    run("in", *OUTPUTS)
    clean = pq.ParquetFile("clean.parquet", coerce_int96_timestamp_unit="us")
    assert (clean.schema.column(1).physical_type, clean.read()["until"][0].as_py()) == (
        "INT96",
        far,
    )


def test_the_older_timestamps_keep_the_metadata_and_the_other_types():
    table = pa.table(
        {"text": pa.array([STORY], pa.large_string()), "at": [NOON]}, metadata={"origin": "a test"}
    )
    pq.write_table(table, "in", use_deprecated_int96_timestamps=True)
    run("in", *OUTPUTS)
    assert pq.read_table("clean.parquet").equals(pq.read_table("in"), check_metadata=True)
    assert pl.read_parquet("clean.parquet")["at"].to_list() == pl.read_parquet("in")["at"].to_list()


def test_parts_with_older_and_newer_timestamps_are_one_table():
    older, newer = (pa.table({"text": [text], "at": [NOON]}) for text in (STORY, OTHER))
    pq.write_table(older, "older", use_deprecated_int96_timestamps=True, store_schema=False)
    pq.write_table(newer, "newer")
    run("older", "newer", *OUTPUTS)
    assert [row["at"] for row in read("clean.parquet")] == [NOON, NOON]


def categories(part):
    names = [f"site {part} {n}" for n in range(100)]
    return pd.DataFrame(
        {"text": [md5(name.encode()).hexdigest() for name in names], "site": pd.Categorical(names)}
    )


def test_parts_that_each_have_categories_of_their_own():
    for part in range(4):
        categories(part).to_parquet(f"{part}.parquet")
    sites = [site for part in range(5) for site in categories(part)["site"]]
    run(*files(), *OUTPUTS)
    clean = pd.read_parquet("clean.parquet")["site"]
    assert (clean.dtype.name, list(clean)) == ("category", sites[:400])
    categories(4).astype({"site": str}).to_parquet("4.parquet")
    run(*files()[:5], *OUTPUTS)
    assert list(pd.read_parquet("clean.parquet")["site"]) == sites


def test_row_groups_that_each_have_categories_of_their_own():
    groups = [pa.Table.from_pandas(categories(part)) for part in range(4)]
    with pq.ParquetWriter("in", groups[0].schema) as writer:
        for group in groups:
            writer.write_table(group)
    assert run("in", *OUTPUTS).exit_code == 0
    assert pq.read_table("clean.parquet").equals(pq.read_table("in"))


def test_parts_with_an_enum_of_polars_come_back_to_it():
    frame = pl.DataFrame(
        {"text": [STORY, OTHER], "site": pl.Series(["b", "a"], dtype=pl.Enum(["b", "c", "a"]))}
    )
    frame[0].write_parquet("1")
    frame[1].write_parquet("2")
    run("1", "2", *OUTPUTS)
    clean = pl.read_parquet("clean.parquet")
    assert (clean.schema, clean.rows()) == (frame.schema, frame.rows())


def test_files_of_pandas_and_polars_come_back_to_them():
    pd.DataFrame(EVENTS).set_index("id").to_parquet("pandas.parquet")
    run("pandas.parquet", *OUTPUTS)
    assert list(pd.read_parquet("clean.parquet").index) == KEPT
    assert list(pd.read_parquet("copies.parquet").index) == ["b", "d"]
    frame = pl.DataFrame(EVENTS).with_columns(pl.col("id").cast(pl.Categorical))
    frame.write_parquet("polars.parquet")
    run("polars.parquet", *OUTPUTS)
    assert pl.read_parquet("clean.parquet").equals(frame[[0, 2, 4]])


def test_parts_whose_columns_differ():
    one, two = write("1.parquet", [{"text": STORY, "n": 1}]), write("2.parquet", EVENTS[2:3])
    run(one, two, *OUTPUTS)
    assert [(row["n"], row["id"]) for row in read("clean.parquet")] == [(1, None), (None, "c")]
    result = run(one, write("3.parquet", [{"text": OTHER, "n": "one"}]), *OUTPUTS)
    assert "the inputs do not fit in one table" in result.stderr


def test_json_gets_the_types_that_all_of_it_fits():
    first = line(text=STORY, n=1, big=2**60 + 1, odd=1, flag=True, meta={"a": 1}, none={})
    last = line(text=OTHER, n=0.5, big=0.5, odd="x", flag=1.5, meta={"b": ["c"]}, late=[1])
    arguments = save(first, "1"), save(last, "2"), *OUTPUTS
    assert run(*arguments).exit_code == 0
    assert [list(row.values())[1:] for row in read("clean.parquet")] == [
        [1.0, str(2**60 + 1), "1", "true", {"a": 1, "b": None}, "{}", None],
        [0.5, "0.5", "x", "1.5", {"a": None, "b": ["c"]}, None, [1]],
    ]
    assert firstcopy("audit", *arguments).exit_code == 0


def test_json_that_no_table_can_hold_is_named():
    result = run(save(b'{"text": "a", "note": "caf\xe9"}'), *OUTPUTS)
    assert "in:1 cannot be a row, so write JSON Lines: not UTF-8" in result.stderr


def test_an_empty_batch_has_no_events():
    rows = rows_of(pa.RecordBatch.from_pylist(EVENTS)[:0], "empty")
    assert list(Decoder(EngineSettings()).decode(rows)) == []


def test_an_empty_table_keeps_its_columns():
    pq.write_table(pa.Table.from_pylist(EVENTS)[:0], "in.parquet")
    assert run("in.parquet", *OUTPUTS).exit_code == 0
    assert pq.read_schema("clean.parquet").names == ["id", "text", "views"]
    assert run(save(b""), *OUTPUTS).exit_code == 0
    assert read("clean.parquet") == []


def test_rows_that_cannot_be_read_are_dead_letters():
    texts = pa.array([STORY.encode(), b"caf\xe9", b"x" * 2000, COPY.encode()]).view(pa.string())
    pq.write_table(pa.table({"id": list("abcd"), "text": texts}), "in")
    run("in", *OUTPUTS, "--dead-letter", "dead", "--max-event-size", "1KiB")
    assert (ids("clean.parquet"), ids("copies.parquet")) == (["a"], ["d"])
    assert [letter["lineage"]["error"][:9] for letter in entries("dead")] == [
        "not UTF-8",
        "larger th",
    ]


@pytest.mark.parametrize(
    ("cells", "written"),
    [
        (pa.array([0], pa.timestamp("s", "GMT+8")), "1970-01-01T00:00:00.000Z"),
        (pa.array([-62135596801000], pa.timestamp("ms", "UTC")), "0000-12-31T23:59:59.000Z"),
        (pa.array([253402300799000], pa.timestamp("ms", "Asia/Tokyo")), "9999-12-31T23:59:59.000Z"),
        (pa.array([1], pa.timestamp("ns")), "1970-01-01T00:00:00.000000001"),
        (pa.array([1], pa.time64("ns")), "00:00:00.000000001"),
        (pa.array([10**7], pa.date32()), "29349-01-26"),
        (pa.array([-1500], pa.duration("ns")), "-PT0.0000015S"),
        (pa.array([10**18], pa.duration("s")), f"PT{10**18}S"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_any_time_is_read_at_any_depth(cells, written):
    story = pa.StructArray.from_arrays([pa.array([STORY]), cells], ["text", "at"])
    listed, mapped = (
        pa.ListArray.from_arrays([0, 1], cells),
        pa.MapArray.from_arrays([0, 1], ["k"], cells),
    )
    pq.write_table(pa.table({"top": cells, "story": story, "list": listed, "map": mapped}), "in")
    assert "(1 new)" in run("in", "--text", "story.text").stderr
    assert entries("clean") == [
        {
            "top": written,
            "story": {"text": STORY, "at": written},
            "list": [written],
            "map": {"k": written},
        }
    ]


def test_a_string_that_is_not_utf8_is_written_in_hexadecimal():
    notes = pa.array([b"caf\xe9", b"tea"]).view(pa.string())
    about = pa.StructArray.from_arrays([pa.array([1, 2]), notes], ["n", "note"])
    pq.write_table(pa.table({"text": [STORY, OTHER], "about": about}), "in")
    assert run("in").exit_code == 0
    assert [row["about"] for row in entries("clean")] == [
        {"n": 1, "note": "0x636166e9"},
        {"n": 2, "note": "tea"},
    ]
    assert "in:1: not UTF-8" in run("in", "--text", "about.note").stderr


def test_nested_values_are_read_from_any_slice():
    rows = [
        {"map": [("a", [1, None])], "list": [{"x": "one"}, None]},
        {"map": None, "list": None},
        {"map": [], "list": []},
        {"map": [("b", None), ("c", [])], "list": [{"x": None}]},
    ]
    kinds = {
        "map": pa.map_(pa.string(), pa.list_(pa.int8())),
        "list": pa.list_(pa.struct({"x": pa.string()})),
    }
    batch = pa.RecordBatch.from_pylist(rows, pa.schema(kinds))
    for start in range(len(rows)):
        found = list(map(json.loads, rows_of(batch[start:], "in").values))
        assert found == batch[start:].to_pylist(maps_as_pydicts="strict")


def test_a_headline_over_a_story_in_another_column_drops_nothing():
    rows = [{"id": n, "title": "Briefing", "text": None, "article": OTHER * n} for n in (1, 2)]
    run(write("in.parquet", [*rows, {"id": 3, "text": STORY}]), *OUTPUTS)
    assert ids("clean.parquet") == [1, 2, 3]


def test_a_row_that_is_read_again_is_a_replay_only_under_its_id():
    for name, reason in [("a", "1 new"), ("a", "1 replay"), ("b", "1 exact")]:
        saved = write("in.parquet", [{"id": name, "text": STORY}])
        assert reason in run(saved, "--state-dir", "state").stderr


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([0, 1, None, -1]),
        pa.array(["", None, "a", "A"]),
        pa.array([True, False, None]),
        pa.array([NOON, None, NOON.replace(hour=1)]),
        pa.array([Decimal("1.5"), Decimal("2.5")]),
        pa.array([[1.0, 2.0], [2.0, 1.0], [], None, [None], [0.0], [1.0, 2.0, 0.0]]),
        pa.array([{"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": 1, "b": None}, None]),
        pa.array([[("k", 1)], [("k", 2)]], pa.map_(pa.string(), pa.int8())),
        pa.array(["a", "b", None]).dictionary_encode(),
    ],
    ids=lambda cells: str(cells.type),
)
def test_an_edit_of_any_column_is_kept_and_the_same_row_again_is_not(cells):
    twice = cells.take([place // 2 for place in range(2 * len(cells))])
    table = pa.table({"id": ["a"] * len(twice), "text": [STORY] * len(twice), "other": twice})
    pq.write_table(table, "in", row_group_size=3)
    run("in", "--lineage", "lineage")
    expected = ["new", "exact"] + ["revision", "exact"] * (len(cells) - 1)
    assert [row["reason"] for row in entries("lineage")] == expected
    for frame in (table, pl.from_arrow(table), table.to_pandas()):
        assert list(map(str, deduplicate(frame)["reason"])) == expected


def test_batches_are_bounded_although_the_file_is_small():
    pq.write_table(pa.table({"text": ["x" * 20_000] * 2000 + ["y"] * 9000}), "in")
    batches = list(InputFile(place_at("in"), Reading()))
    assert [n for batch in batches for n in batch.offsets] == list(range(1, 11_001))
    assert max(sum(batch.sizes) for batch in batches) < 7 * 2**20
    assert max(map(len, batches)) <= 4000


LARGE = "x" * 200_000


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ([LARGE] * 600, {}),
        ([LARGE] * 600, {"compression": "lz4", "data_page_version": "2.0"}),
        ([LARGE] * 600, {"compression": "none", "write_page_checksum": True}),
        (["y"] * 2000 + [LARGE] * 600, {"compression": "zstd"}),
        ([[{"part": LARGE[:2000]}] * 100] * 600, {}),
        ([LARGE] * 600, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
        (["y"] * 200_000 + [LARGE] * 600, {"use_dictionary": False, "write_batch_size": 8}),
    ],
    ids=["repeated", "lz4", "uncompressed", "late", "nested", "prefixes", "skewed"],
)
def test_few_large_cells_are_in_memory_at_once(cells, options):
    pq.write_table(pa.table({"text": cells}), "in", **options)
    before, rows = pa.total_allocated_bytes(), 0
    for batch in InputFile(place_at("in"), Reading()):
        assert pa.total_allocated_bytes() - before < 50 * 2**20
        rows += len(batch)
    assert rows == len(cells)


def test_a_page_that_does_not_fit_in_the_memory_is_refused_with_a_remedy_that_works():
    table = pa.table({"text": [STORY] * 110, "picture": [bytes([n]) * 10**6 for n in range(110)]})
    pq.write_table(table, "in")
    result = run("in", *OUTPUTS, "--memory", "512MiB")
    assert (result.exit_code, files()) == (1, ["in"])
    [enough] = re.findall(r"Set --memory (\w+)", result.stderr)
    assert run("in", *OUTPUTS, "--memory", enough).exit_code == 0
    pq.write_table(table, "in", write_batch_size=1)
    assert run("in", *OUTPUTS, "--memory", "512MiB").exit_code == 0


@pytest.mark.parametrize("place", [5, 30, -30])
def test_damage_is_an_error(place):
    pq.write_table(pa.Table.from_pylist(EVENTS), "in", write_page_checksum=True)
    whole = content("in")
    result = run(save(whole[:place] + b"\xff" * 20 + whole[place + 20 :]))
    assert "cannot read in: its Parquet data is damaged" in result.stderr


def test_json_lines_need_no_pyarrow():
    code = (
        "import sys, firstcopy.files.run, firstcopy.lineage.reader.files, firstcopy.deduplicator;"
    )
    subprocess.run([sys.executable, "-c", code + "assert 'pyarrow' not in sys.modules"], check=True)


@pytest.mark.parametrize("form", ["parquet", "jsonl"])
def test_ids_that_pandas_stored_as_a_range_are_not_lost(form):
    frame = pd.DataFrame({"text": [STORY, COPY, OTHER]}, pd.RangeIndex(10, 16, 2, name="id"))
    frame.to_parquet("in.parquet", row_group_size=2)
    arguments = "in.parquet", "--clean", f"clean.{form}", "--duplicates", "copies.parquet"
    assert run(*arguments).exit_code == 0
    assert [row["id"] for row in read(f"clean.{form}")] == [10, 14]
    assert pd.read_parquet("copies.parquet").lineage_original_id.to_dict() == {12: "10"}
    assert firstcopy("audit", *arguments).exit_code == 0


def test_a_range_that_no_longer_fits_the_rows_gives_no_ids():
    frame = pd.DataFrame({"text": [STORY, COPY, OTHER]}, pd.RangeIndex(3, name="id"))
    pq.write_table(pa.Table.from_pandas(frame).slice(1), "in.parquet")
    assert run("in.parquet").exit_code == 0
    assert read("clean") == [{"text": COPY}, {"text": OTHER}]


def test_state_that_did_not_know_such_ids_still_knows_their_rows():
    frame = pd.DataFrame({"text": [STORY, OTHER]})
    for name in (None, "id"):
        frame.rename_axis(name).to_parquet("in.parquet")
        run("in.parquet", "--state-dir", "state", "--lineage", "lineage")
    assert [(one["id"], one["reason"]) for one in entries("lineage")] == [
        ("0", "replay"), ("1", "replay")
    ]  # fmt: skip
