"""In Python, `deduplicate` and `pairs` do what the commands do."""

import random

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from firstcopy import Deduplicator, FirstcopyError, deduplicate, pairs
from tests.corpus.helpers import families, firstcopy, rows_in, saved, words
from tests.matching.helpers import story

A, B = story("a"), story("b")
KINDS = {
    "list": (list, list),
    "pandas": (pd.DataFrame, lambda frame: pa.Table.from_pandas(frame).to_pylist()),
    "polars": (pl.DataFrame, pl.DataFrame.to_dicts),
    "arrow": (pa.Table.from_pylist, pa.Table.to_pylist),
    "dataset": (datasets.Dataset.from_list, datasets.Dataset.to_list),
}
each_kind = pytest.mark.parametrize(("make", "to_rows"), KINDS.values(), ids=KINDS)

TEXTS = families(0, 300)
TRAIN = [{"id": 2**60 + n, "text": text} for n, text in enumerate(TEXTS)]
BENCH = [
    {"id": -n, "text": " ".join(text.split()[3:18] + words(random.Random(n), 9)) if n % 3 else text}
    for n, text in enumerate(TEXTS[::30], 1)
]


@each_kind
@pytest.mark.parametrize(
    "options",
    [{"keep": "longest"}, {"against": BENCH}, {"against": BENCH, "overlap": 13, "keep": "max:id"}],
    ids=lambda options: " ".join(options),
)
def test_it_gives_the_lineage_of_the_command(make, to_rows, options):
    typed = options | ({"against": saved(BENCH, "bench")} if "against" in options else {})
    flags = [part for name, value in typed.items() for part in (f"--{name}", value)]
    firstcopy("file", saved(TRAIN), "--lineage", "out.jsonl", "--preset", "plain", *flags)
    given = options | ({"against": make(BENCH)} if "against" in options else {})
    judged = deduplicate(table := make(TRAIN), preset="plain", **given)

    assert type(judged) is type(table)
    assert any(line["outcome"] == "duplicate" for line in rows_in())
    for row, own, line in zip(to_rows(judged), TRAIN, rows_in(), strict=True):
        line |= own | {name: int(line[name]) for name in ("original_id", "cluster") if name in line}
        if line.get("against") and "keep" in options:
            line["reference_id"] = line.pop("original_id")
        assert row == {name: line.get(name) for name in row}
        assert ("cluster" in row, "passage" in row) == ("keep" in options, "overlap" in options)


@each_kind
@pytest.mark.parametrize("against", [None, BENCH], ids=["alone", "against"])
def test_it_gives_the_pairs_of_the_command(make, to_rows, against):
    flags = ["--against", saved(against, "bench")] if against else []
    firstcopy("pairs", saved(TRAIN), "--output", "out.jsonl", "--threshold", "0.8", *flags)
    found = pairs(table := make(TRAIN), against=against and make(against), threshold=0.8)
    assert type(found) is type(table)
    expected = [(int(row["id"]), int(row["other_id"]), row["similarity"]) for row in rows_in()]
    assert sorted(tuple(row.values()) for row in to_rows(found)) == sorted(expected) != []
    assert to_rows(pairs(make(TRAIN[:1]))) == []


@each_kind
def test_a_row_without_an_id_goes_by_its_place_on_either_side(make, to_rows):
    table = make([{"text": text} for text in (B, A, A)])
    assert [row["original_id"] for row in to_rows(deduplicate(table))] == [None, None, 1]
    for reference in ([story("c"), B], pd.Series([story("c"), B]), pl.DataFrame({"text": ["", B]})):
        judged = to_rows(deduplicate(table, against=reference))
        assert [row["original_id"] for row in judged] == [1, None, None]


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series([5, 7], dtype="uint8"),
        pd.Series([2**62 + 1, 7]),
        pd.Series(["x", "y"]),
        pd.Series(["x", "y"], dtype="category"),
        pd.Series([5, 7], dtype="int32[pyarrow]"),
        pd.Series([5.0, 7.0]),
        pd.Series(pd.to_datetime(["2024-01-01", "2024-01-02"], utc=True)),
    ],
    ids=lambda ids: str(ids.dtype),
)
def test_a_merge_finds_the_original(ids):
    frame = pd.DataFrame({"id": ids, "text": [A, A], "own": ["first", "second"]})
    merged = deduplicate(frame).merge(frame, left_on="original_id", right_on="id")
    assert merged[["own_x", "own_y"]].to_numpy().tolist() == [["second", "first"]]
    indexed = frame.set_index("id").rename_axis(None)
    judged = deduplicate(indexed, keep="first")
    assert list(indexed.own[judged.original_id.dropna()]) == ["first"]
    assert list(indexed.own[judged.cluster]) == ["first", "first"]


@pytest.mark.parametrize("id", [1, "q"])
def test_with_a_reference_and_keep_each_side_merges_on_a_column_of_its_own(id):
    frame = pd.DataFrame({"id": [1, 2, 3], "text": [A, A, B]})
    bench = pd.DataFrame({"id": [id], "text": [B]})
    judged = deduplicate(frame, against=bench, keep="first")
    assert list(judged.merge(frame, left_on="original_id", right_on="id").id_x) == [2]
    assert list(judged.merge(bench, left_on="reference_id", right_on="id").id_x) == [3]


def test_references_that_are_too_short_for_the_overlap_are_counted(caplog):
    deduplicate([A], against=[B], overlap=13)
    assert caplog.text == ""
    deduplicate([A], against=[B, "bench.jsonl"], overlap=13)
    assert "1 had fewer than 13 words" in caplog.text


def test_the_type_of_the_id_column_holds_even_without_a_duplicate():
    table = pa.table({"id": pa.array([5], pa.int16()), "text": [A]})
    assert deduplicate(table)["original_id"].type == pa.int16()
    assert deduplicate(pl.from_arrow(table))["original_id"].dtype == pl.Int16
    assert deduplicate(table.to_pandas()).original_id.dtype == "Int16"


def test_what_one_type_cannot_name_is_named_as_in_lineage():
    def originals(rows, **options):
        return deduplicate(pl.DataFrame(rows), **options)["original_id"].to_list()

    rows = {"id": [1, 2, 3], "site": ["a"] * 3, "text": [A, A, B]}
    assert originals(rows, id="site,id") == [None, "a,1", None]
    assert originals(rows | {"id": [None, 2, 3]}) == [None, "python:1", None]
    assert originals(rows, state_dir="state") == [None, "1", None]
    assert originals({"id": [4], "text": [B]}, state_dir="state") == ["3"]


def test_a_dataset_is_read_in_its_present_order_and_keeps_its_features_and_format():
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(2))
    whole = datasets.Dataset.from_dict({"text": [A, B, A], "label": [0, 0, 1]}, features)
    chosen = whole.select([2, 1, 0]).with_format("numpy")
    judged = deduplicate(chosen)
    assert (judged.features["label"], judged.format["type"]) == (features["label"], "numpy")
    clean = judged.filter(lambda row: row["outcome"] == "clean")
    assert [row["label"] for row in clean] == [1, 0]
    with Deduplicator() as deduplicator:
        assert [one.reason for one in deduplicator.add_all(chosen)] == ["new", "new", "exact"]


def test_a_list_of_texts_comes_back_as_dictionaries():
    assert deduplicate(iter([A, A]))[1] == {
        "text": A, "outcome": "duplicate", "reason": "exact", "original_id": 0, "similarity": 1
    }  # fmt: skip
    assert deduplicate([], keep="longest") == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: deduplicate([A], against="bench.csv"), "For a file, run firstcopy file"),
        (lambda: deduplicate(datasets.DatasetDict()), "give one split"),
        (lambda: deduplicate([A], overlap=13), "needs a reference"),
        (lambda: deduplicate([A], against=[B], overlap=True), "a number of words"),
        (lambda: deduplicate([A], against=[]), "the reference has no events"),
        (lambda: deduplicate([A], against=[{"question": A}]), "against: no text .* Set text="),
        (lambda: deduplicate([A], against=[A, b"{cut"]), "against:2: not valid JSON"),
        (lambda: deduplicate([{"text": A, "cluster": 1}], keep="first"), "already has cluster"),
        (lambda: pairs([A, b"{cut"]), "python:2: not valid JSON"),
        (lambda: pairs([A], keep="longest"), "pairs cannot honour keep"),
        (lambda: pairs([A], stories="on"), "pairs cannot honour stories"),
    ],
)
def test_what_cannot_be_done_is_refused(call, message):
    with pytest.raises((FirstcopyError, TypeError), match=message):
        call()
