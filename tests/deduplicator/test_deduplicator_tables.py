"""A table goes in, and comes back with its verdicts."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from firstcopy import Deduplicator, FirstcopyError, deduplicate
from firstcopy.events import cells
from tests.matching.helpers import edited, reasons, story

A, B = story("a"), story("b")
ROWS = [{"id": n, "text": text} for n, text in enumerate([A, edited(A, 9), None, B, B])]
ADDED = ["outcome", "reason", "original_id", "similarity"]
KINDS = {
    "pandas": (pd.DataFrame, pa.Table.from_pandas),
    "polars": (pl.DataFrame, pl.DataFrame.to_arrow),
    "arrow": (pa.Table.from_pylist, pa.table),
    "arrow batch": (pa.RecordBatch.from_pylist, pa.table),
    "arrow views": (lambda rows: pa.table(pl.DataFrame(rows)), pa.table),
}


@pytest.mark.parametrize(("make", "to_arrow"), KINDS.values(), ids=KINDS)
def test_a_table_comes_back_as_its_own_kind(make, to_arrow):
    table = make(ROWS)
    annotated = deduplicate(table)
    assert (type(annotated), to_arrow(table).column_names) == (type(table), ["id", "text"])
    columns = to_arrow(annotated).to_pydict()
    assert list(columns) == ["id", "text", *ADDED]
    assert columns["outcome"] == ["clean", "duplicate", "clean", "clean", "duplicate"]
    assert columns["reason"] == ["new", "near", "unchecked", "new", "exact"]
    assert columns["original_id"] == [None, 0, None, None, 3]
    assert columns["similarity"][2:] == [None, None, 1]
    assert 0.7 < columns["similarity"][1] < 1
    assert to_arrow(deduplicate(table[:0])).schema.field("similarity").type == pa.float64()


@pytest.mark.parametrize("make", [make for make, _ in KINDS.values()], ids=KINDS)
def test_no_row_becomes_json(make, monkeypatch):
    monkeypatch.setattr(cells, "_encode", None)
    rows = [{"text": f"row {n % 4100}", "n": n} for n in range(4200)]
    with Deduplicator() as deduplicator:
        verdicts = deduplicator.add_all(make(rows))
    assert reasons(verdicts) == ["new"] * 4100 + ["exact"] * 100
    assert verdicts[-1].original.source == "python:100"


def test_pandas_keeps_its_index_and_an_original_without_an_id_goes_by_that():
    frame = pd.DataFrame({"text": [A, B, B], 7: [object()] * 3}, index=["z", "a", "z"])
    annotated = deduplicate(frame)
    assert list(annotated.index) == ["z", "a", "z"]
    assert list(annotated[annotated.outcome == "duplicate"].original_id) == ["a"]


def test_a_value_that_has_no_spelling_spoils_only_its_row():
    frame = pd.DataFrame({"text": [A, object(), "x" * 2000, [A]]})
    assert list(deduplicate(frame, max_event_size="1KiB").reason) == [
        "new",
        "error",
        "error",
        "exact",
    ]


def test_a_table_that_would_lose_a_column_or_has_no_text_is_refused():
    with pytest.raises(FirstcopyError, match="no column at"):
        deduplicate(pl.DataFrame(ROWS), time="at")
    with Deduplicator() as deduplicator:
        with pytest.raises(FirstcopyError, match="already has reason"):
            deduplicator.annotate(pl.DataFrame({"text": [A], "reason": [1]}))
        with pytest.raises(FirstcopyError, match=r"they have article\. Set text="):
            deduplicator.annotate(pl.DataFrame({"article": [A]}))
        with pytest.raises(TypeError, match="add_all"):
            deduplicator.annotate(ROWS)
        assert deduplicator.annotate(pl.DataFrame({"text": [A]}))["reason"].to_list() == ["new"]
        assert deduplicator.annotate(pl.DataFrame({"text": [""]}))["reason"][0] == "unchecked"
