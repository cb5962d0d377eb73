"""Events as Python programs hold them: in frames, and with values that JSON does not have."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from http import HTTPMethod, HTTPStatus
from ipaddress import ip_address
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from firstcopy import Deduplicator, FirstcopyError
from tests.matching.helpers import edited, reasons, story

A, B = story("a"), story("b")
NOON = datetime(2024, 3, 5, 12, tzinfo=UTC)
ROWS = [
    {"id": 7, "text": A, "at": NOON, "tags": ["x"]},
    {"id": None, "text": edited(A, 9), "at": NOON + timedelta(hours=1), "tags": []},
    {"id": 9, "text": None, "at": None, "tags": None},
    {"id": None, "text": None, "at": None, "tags": None},
    {"id": None, "text": B, "at": None, "tags": ["y", "z"]},
]
TABLES = {
    "pandas": pd.DataFrame,
    "pandas with NA": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "pandas indexed by id": lambda rows: pd.DataFrame(rows).set_index("id"),
    "pandas with id as index and column": lambda rows: pd.DataFrame(rows).set_index(
        "id", drop=False
    ),
    "pandas from arrow": lambda rows: pa.Table.from_pylist(rows).to_pandas(),
    "pandas rows": lambda rows: (row for _, row in pd.DataFrame(rows).iterrows()),
    "pandas tuples": lambda rows: pd.DataFrame(rows).itertuples(),
    "polars": pl.DataFrame,
    "arrow": pa.Table.from_pylist,
    "arrow batch": pa.RecordBatch.from_pylist,
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_is_judged_by_its_rows(table):
    with Deduplicator(time="at") as deduplicator:
        verdicts = deduplicator.add_all(table(ROWS))
    assert reasons(verdicts) == ["new", "near", "unchecked", "unchecked", "new"]
    assert (verdicts[1].original.id, verdicts[1].original.time) == ("7", NOON.timestamp() * 1000)


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array, np.array])
@pytest.mark.parametrize("form", ["json", "text"])
def test_a_column_is_judged_as_texts(column, form):
    with Deduplicator(format=form) as deduplicator:
        verdicts = deduplicator.add_all(column([A, None, A, None]))
    assert reasons(verdicts) == ["new", "unchecked", "exact", "unchecked"]


def test_a_table_that_is_not_one_event_or_not_in_memory_is_refused():
    with Deduplicator() as deduplicator:
        with pytest.raises(TypeError, match="add_all"):
            deduplicator.add(pd.DataFrame(ROWS))
        with pytest.raises(TypeError, match="collect"):
            deduplicator.add_all(pl.LazyFrame(ROWS))


@pytest.mark.parametrize(
    ("given", "name"),
    [
        *[(seven, "7") for seven in (7.0, np.int64(7), np.float32(7), Decimal("7.00"), b"7")],
        (Decimal("7.50"), "7.5"),
        (Decimal("12345678901234567890123.0"), "12345678901234567890123"),
        (np.str_("seven"), "seven"),
        (pa.scalar(7), "7"),
        (HTTPStatus.OK, "200"),
        (HTTPMethod.GET, "GET"),
        (np.True_, "true"),
        ("cut \ud83d", "cut \ufffd"),
        ("\ud83d\ude00", "😀"),
        (b"\xff\x00", "0xff00"),
        (UUID(int=7), "00000000-0000-0000-0000-000000000007"),
        (ip_address("192.0.2.7"), "192.0.2.7"),
        (pd.Timestamp(NOON), "2024-03-05T12:00:00Z"),
        (np.array([1, 2]), "[1,2]"),
        *[(null, None) for null in (np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s"))],
        (Decimal("NaN"), None),
    ],
    ids=ascii,
)
def test_an_id_is_the_same_in_an_event_and_in_forget(given, name):
    with Deduplicator() as deduplicator:
        deduplicator.add({"id": given, "text": A})
        assert [original.id for original in deduplicator.similar(A)] == [name]
        deduplicator.forget(given)
        assert len(deduplicator.similar(A)) == (name is None)


def test_forget_reads_a_scope_as_events_have_it():
    with Deduplicator(scope="site") as deduplicator:
        events = [{"id": 7, "site": site, "text": A} for site in ("café", 3, "other")]
        deduplicator.add_all(events)
        deduplicator.forget("7", " cafe\u0301")
        deduplicator.forget(7, 3.0)
        assert [len(deduplicator.similar(event)) for event in events] == [0, 0, 1]


def test_a_time_of_any_type():
    noons = [NOON, NOON.replace(tzinfo=None), pd.Timestamp(NOON).tz_convert("Asia/Tokyo")]
    noons += [
        np.datetime64("2024-03-05T12:00", "ns"),
        pd.Timestamp("2024-03-05 12:00:00.000000001"),
    ]
    noons += [np.int64(NOON.timestamp()), Decimal(NOON.timestamp())]
    with Deduplicator(time="at") as deduplicator:
        for number, noon in enumerate(noons):
            deduplicator.add({"text": story(number), "at": noon})
            [original] = deduplicator.similar({"text": story(number), "at": date(2024, 3, 6)})
            assert original.time == NOON.timestamp() * 1000


@pytest.mark.parametrize("form", ["json", "text"])
def test_half_an_emoji_is_read_as_in_a_record(form):
    with Deduplicator(format=form) as deduplicator:
        assert reasons(deduplicator.add_all([A + " \ud83d", A + " \ufffd"])) == ["new", "exact"]


def test_other_containers_and_bytes_as_text():
    @dataclass
    class Story:
        text: object
        extra: object = None

    extra = {
        np.int64(1): {pd.Timedelta(1, "s")},
        "\udc00": pd.Period("2024"),
        None: np.longdouble(1),
    }
    with Deduplicator() as deduplicator:
        verdicts = deduplicator.add_all([Story(A, extra), {"text": A.encode()}, Story((A,))])
    assert reasons(verdicts) == ["new", "exact", "exact"]


def test_what_has_no_json_is_a_dead_letter_among_the_other_verdicts():
    endless = {"text": A}
    endless["itself"] = endless
    with Deduplicator() as deduplicator:
        verdicts = deduplicator.add_all([A, {"text": object()}, endless, {"id": 10**5000}, A])
    assert reasons(verdicts) == ["new", "error", "error", "error", "exact"]
    assert "object" in verdicts[1].error


def test_forget_takes_the_parts_of_an_id_and_a_scope_of_several_fields():
    with Deduplicator(id="feed,id", scope="site,area") as deduplicator:
        events = [{"feed": "a,b", "id": 7, "site": "café", "area": n, "text": A} for n in (1, 2)]
        deduplicator.add_all(events)
        with pytest.raises(FirstcopyError, match="feed, id"):
            deduplicator.forget([7])
        deduplicator.forget(("a,b", np.int64(7)), ("cafe\u0301", 1.0))
        [], [left] = map(deduplicator.similar, events)
        deduplicator.forget(left.id)
        assert deduplicator.similar(events[1]) == []
