"""Arrow IPC files and streams, and the folders that Hugging Face's `save_to_disk` writes."""

import subprocess
import sys
from pathlib import Path

import datasets
import polars as pl
import pyarrow as pa
import pytest

from tests.files.helpers import content, files, firstcopy, run, save
from tests.files.tables import EVENTS, KEPT, SET_ASIDE, ids, read, write, write_arrow

LABELS = datasets.ClassLabel(names=["bad", "good"])


def saved(name, events=EVENTS, shards=2):
    dataset = datasets.Dataset.from_list(events)
    dataset = dataset.add_column("label", [1] * len(events), feature=LABELS)
    dataset.save_to_disk(name, num_shards=shards)
    return name


@pytest.mark.parametrize("is_stream", [False, True])
def test_clean_is_a_file_or_a_stream_as_the_input_is_and_has_its_types(is_stream):
    table = pa.Table.from_pylist(EVENTS).replace_schema_metadata({"owner": "us"})
    table = table.append_column("kind", pa.array(list("xyxyz")).dictionary_encode())
    assert run(write_arrow("in", table, is_stream), "--clean", "clean.arrow").exit_code == 0
    clean = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)("clean.arrow").read_all()
    assert clean.schema.equals(table.schema, check_metadata=True)
    assert clean.to_pylist() == table.take([0, 2, 4]).to_pylist()


@pytest.mark.parametrize("write_as", [pl.DataFrame.write_ipc, pl.DataFrame.write_ipc_stream])
@pytest.mark.parametrize("form", ["arrow", "arrows", "parquet", "jsonl"])
def test_the_categories_of_polars_come_back(write_as, form):
    frame = pl.DataFrame(EVENTS).with_columns(
        kind=pl.Series(["x", "x", None, None, "y"], dtype=pl.Categorical),
        size=pl.Series(list("sslls"), dtype=pl.Enum(["s", "l"])),
        tags=pl.Series([["a"], [], ["b", "a"], None, ["c"]], dtype=pl.List(pl.Categorical)),
    )
    write_as(frame, "in")
    assert run("in", "--clean", f"clean.{form}", "--scope", "size").exit_code == 0
    assert read(f"clean.{form}") == frame[[0, 2, 4]].to_dicts()
    if form == "arrows":
        assert pl.read_ipc_stream("clean.arrows").schema == frame.schema


def test_a_stream_can_be_piped_but_a_file_cannot():
    def piped(name):
        command = [sys.executable, "-m", "firstcopy", "file", "-", "--clean", "clean.arrows"]
        return subprocess.run(command, input=content(write(name)), capture_output=True, check=False)

    assert (piped("in.arrows").returncode, ids("clean.arrows")) == (0, KEPT)
    assert b"cannot be piped" in piped("in.arrow").stderr


def test_a_stream_that_ends_between_two_batches_or_goes_on_is_refused():
    whole = content(write("in.arrows"))
    assert "cut short" in run(save(whole[:-8])).stderr
    assert "more data follows" in run(save(whole + whole)).stderr
    assert files() == ["in", "in.arrows"]


def test_a_saved_dataset_gives_saved_datasets():
    arguments = saved("in"), "--clean", "clean", "--duplicates", "copies", "--keep", "first"
    datasets.load_from_disk("in").map(lambda row: {"more": 1})  # which leaves a cache in the folder
    assert firstcopy("file", *arguments).stderr.startswith("5 events")
    clean, copies = map(datasets.load_from_disk, ("clean", "copies"))
    assert (clean["id"], clean["cluster"], clean.features["label"]) == (KEPT, KEPT, LABELS)
    assert (copies["id"], copies["cluster"]) == (SET_ASIDE, ["007", "c"])
    assert clean._fingerprint != datasets.load_from_disk("in")._fingerprint
    assert firstcopy("audit", *arguments[:5]).exit_code == 0


@pytest.mark.parametrize("copies", [[0], [0, 1], [3, 4]])
def test_a_saved_dataset_opens_although_shards_are_left_without_rows(copies):
    events = [{"id": str(n), "text": f"word{n} " * 3} for n in range(5)]
    saved("in", events, shards=5), write("known.jsonl", [events[n] for n in copies])
    arguments = "--against", "known.jsonl", "--clean", "clean", "--duplicates", "copies"
    assert firstcopy("file", "in", *arguments).exit_code == 0
    assert datasets.load_from_disk("copies")["id"] == list(map(str, copies))
    assert datasets.load_from_disk("clean")["id"] == [str(n) for n in range(5) if n not in copies]


def test_splits_are_read_only_in_an_order_that_is_given():
    splits = {"train": EVENTS[1:], "test": EVENTS[:1]}
    datasets.DatasetDict(
        {name: datasets.Dataset.from_list(events) for name, events in splits.items()}
    ).save_to_disk("in")
    assert "such as: in/test in/train" in firstcopy("file", "in", "--clean", "clean").stderr
    assert firstcopy("file", "in/test", "in/train", "--clean", "clean").exit_code == 0
    clean = datasets.load_from_disk("clean")
    assert {name: clean[name]["id"] for name in clean} == {"test": ["007"], "train": ["c", "e"]}


def test_a_saved_dataset_becomes_one_file_under_the_name_of_one():
    assert firstcopy("file", saved("in"), "--clean", "clean.parquet").exit_code == 0
    assert read("clean.parquet") == [EVENTS[n] | {"label": 1} for n in (0, 2, 4)]


def test_a_saved_dataset_that_lacks_a_shard_is_refused():
    Path(saved("in"), "data-00001-of-00002.arrow").unlink()
    assert "lacks data-00001-of-00002.arrow" in run("in").stderr
    assert files() == ["in"]
