import gzip
from pathlib import Path

import pytest

from tests.events.helpers import COPY, OTHER, STORY
from tests.files.helpers import (
    FIRST,
    SECOND,
    THIRD,
    content,
    entries,
    files,
    firstcopy,
    line,
    run,
    save,
)
from tests.files.tables import EVENTS, KEPT, ids, read, write


def put(name, data=b""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return save(data, name)


@pytest.mark.parametrize("form", ["snappy.parquet", "jsonl.gz", "csv"])
def test_a_folder_as_spark_writes_it(form):
    write(f"in/site=a%2Fb/year=2024/part-00000.{form}", EVENTS[:2])
    write(f"in/site=a%2Fb/year=2024/part-00001.{form}", EVENTS[2:4])
    write(f"in/site=c/year=__HIVE_DEFAULT_PARTITION__/part-00000.{form}", EVENTS[3:])
    for name in ("_SUCCESS", "._SUCCESS.crc", "site=c/.part.crc", "_temporary/0/part-1.csv"):
        put(f"in/{name}", b"crc")
    arguments = "in/", "--clean", "clean.parquet", "--duplicates", "duplicates", "--scope", "site"
    assert firstcopy("file", *arguments).stderr.startswith("6 events")
    year = "2024" if form == "csv" else 2024
    assert [(row["id"], row["site"], row["year"]) for row in read("clean.parquet")] == [
        ("007", "a/b", year), ("c", "a/b", year), ("d", "c", None), ("e", "c", None),
    ]  # fmt: skip
    source = entries("duplicates")[1]["lineage"]["source"]
    assert source.startswith(f"in/site=a%2Fb/year=2024/part-00001.{form}:")
    assert firstcopy("release", source, *arguments).exit_code == 0
    assert read("clean.parquet")[-1]["year"] == year
    assert firstcopy("audit", *arguments).exit_code == 0


def test_each_text_or_page_is_one_event():
    put("in/a.txt", b"\xef\xbb\xbf" + STORY.replace(" ", "\r\n", 5).encode())
    put("in/b/_index.html", f"<html><nav>{OTHER}</nav><p>{COPY}</p></html>".encode())
    put("in/c", OTHER.encode())
    put("in/d.txt", b"caf\xe9")
    put("in/index.json", b"{}")
    put("in/logo.png")
    arguments = "in", "--clean", "clean.csv", "--duplicates", "duplicates", "--dead-letter", "dead"
    result = firstcopy("file", *arguments)
    assert (
        "in is read as 4 documents, without 2 other files, such as in/index.json" in result.stderr
    )
    assert ids("clean.csv") == ["in/a.txt", "in/c"]
    assert entries("duplicates")[0]["lineage"]["id"] == "in/b/_index.html"
    assert entries("dead")[0]["lineage"]["error"].startswith("not UTF-8")
    assert firstcopy("release", "in/b/_index.html", *arguments).exit_code == 0
    assert firstcopy("audit", *arguments).exit_code == 0


def test_files_without_an_ending_are_known_by_their_content():
    put("in/xaa", FIRST + THIRD)
    put("in/xab.gz", gzip.compress(SECOND))
    run("in")
    assert content("clean") == FIRST + THIRD


def test_a_readme_is_no_part_of_a_data_set():
    write("in/data/train.parquet")
    put("in/README.md", b"About")
    put("in/LICENSE", b"Free")
    put("in/data/train.parquet.bak", content("in/data/train.parquet"))
    assert "1 table, without 3 other files" in run("in", "--clean", "clean.jsonl").stderr
    assert ids("clean.jsonl") == KEPT


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("in/logo.png", [], "the folder has no JSON, CSV, Parquet, Arrow, text or HTML file"),
        ("in/a.txt", ["--lineage", "new/"], "new/ names a folder"),
        ("in/a.txt", ["--clean", "in/clean.jsonl"], "is in the input folder"),
        ("in/a.txt", ["--state-dir", "in/state"], "is in the input folder"),
        ("in/a.txt", ["in/a.txt"], "is the same file as"),
    ],
)
def test_a_folder_that_cannot_be_read_rightly_is_refused(name, arguments, message):
    put(name, b"Text")
    result = run("in", *arguments)
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert files() == ["in"]


@pytest.mark.parametrize("folder", ["lake", "lake/news", "lake/news/data", "lake/news/data/day=1"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/0.json", "a Delta Lake table"),
        (".hoodie/hoodie.properties", "a Hudi table"),
        ("metadata/v2.metadata.json", "an Iceberg table"),
        ("metadata/00001-9c12d441.gz.metadata.json", "an Iceberg table"),
        ("snapshot/snapshot-1", "a Paimon table"),
        ("_spark_metadata/0", "the output of a Spark stream"),
    ],
)
def test_a_table_whose_files_may_hold_deleted_rows_is_refused(folder, log, kind):
    write("lake/news/data/day=1/00000-0.parquet")
    put(f"lake/news/{log}", b"{}")
    result = run(folder)
    assert (result.exit_code, f"lake/news is {kind}" in result.stderr) == (1, True)


def test_a_folder_beside_a_table_or_with_other_metadata_is_read():
    put("_delta_log/0.json")
    put("in/metadata/video.txt.metadata.json", FIRST)
    assert run("in").exit_code == 0


def test_digits_in_names_sort_as_numbers():
    names = ["month=2/a.jsonl", "month=2/a9.jsonl", "month=2/a10.jsonl", "month=10/a.jsonl"]
    for name in names:
        put(f"in/{name}", line(text=STORY))
    run("in", "--lineage", "lineage")
    assert [row["source"] for row in entries("lineage")] == [f"in/{name}:1" for name in names]
