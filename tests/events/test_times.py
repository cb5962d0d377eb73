from datetime import UTC, date, datetime

import pytest

from firstcopy.events.model import Unreadable
from firstcopy.events.times import parse_time
from tests.events.helpers import decode

MOMENT = 1_709_649_000_000  # 2024-03-05 14:30 UTC
MIDNIGHT = 1_709_596_800_000


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-05T14:30:00Z",
        "2024-03-05t14:30:00z",
        " 2024-03-05 14:30 ",
        "2024-03-05T14:30:00.000000123Z",
        "2024-03-05T15:30:00+01:00",
        "2024-03-05T15:30:00+01:00[Europe/Paris]",
        "20240305T143000Z",
        "2024-03-05 14:30:00 UTC",
        "2024-03-05 15:30:00 +0100 CET",
        "2024/03/05 14:30:00",
        "2024-3-5 2:30 PM",
        "2024年3月5日 14:30",
        "Tue, 05 Mar 2024 14:30:00 GMT",
        "Tue, 5 Mar 2024 09:30:00 -0500",
        "Tue, 05 Mar 2024 14:30:00 -0000",
        "Tue, 05 Mar 2024 09:30:00 EST",
        "Tue, 05 Mar 2024 06:30:00 -0800 (PST)",
        "Tue Mar 05 14:30:00 +0000 2024",
        "Tue Mar 05 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "5 March 2024 16:30 UTC+2",
        "March 5th, 2024 at 2:30pm",
        "Mar 5, 2024, 2:30:00\u202fPM",
        "05-Mar-2024 14:30",
        "05.03.2024 14:30",
        "20240305143000",
        20240305143000,
        1_709_649_000,
        1_709_649_000.0,
        "1709649000",
        "1.709649E+09",
        b"1709649000000",
        MOMENT,
        MOMENT * 1000,
        MOMENT * 10**6,
        datetime(2024, 3, 5, 14, 30, tzinfo=UTC),
    ],
)
def test_spellings_of_one_moment(written):
    assert parse_time(written) == MOMENT


@pytest.mark.parametrize(
    "written", ["2024-03-05", "20240305", 20240305, "5 Mar 2024", "5.3.2024", date(2024, 3, 5)]
)
def test_a_date_is_its_midnight(written):
    assert parse_time(written) == MIDNIGHT


def test_fractions_and_early_times():
    assert parse_time(1_709_649_000.25) == parse_time("2024-03-05T14:30:00,25Z") == MOMENT + 250
    assert parse_time(0) == parse_time("1970-01-01") == 0
    assert parse_time(-86_400) == parse_time("1969-12-31") == -86_400_000


def test_day_and_month_are_never_guessed():
    assert parse_time("25/03/2024") == parse_time("03/25/2024") == parse_time("2024-03-25")
    assert parse_time("05/03/2024", "dmy") == parse_time("3/5/24", "mdy") == MIDNIGHT
    assert parse_time("2024/03/05", "dmy") == MIDNIGHT
    event = decode({"text": "x", "at": "05/03/2024"}, time="at")
    assert event.error == (
        'the time "05/03/2024" may have its day or its month first. Set --date-order dmy or mdy.'
    )


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("14:30", "lacks a year"),
        ("March 2024", "lacks a year, a month or a day"),
        ("5 March", "lacks a year"),
        ("5 March 2024 14:30 IST", "Write IST as an offset"),
        ("yesterday", "is not a time"),
        ("2024-02-30", "is not a time"),
        ("2024-13-05", "is not a time"),
        ("0000-00-00 00:00:00", "is not a time"),
        ("1e999", "is not a time"),
        ("9" * 5000, "is not a time"),
        (10**30, "is not a time"),
        (float("nan"), "is not a time"),
        (True, "is not a time"),
        ({"seconds": 1}, "is not a time"),
    ],
)
def test_what_is_not_a_whole_time_says_so(written, cause):
    with pytest.raises(Unreadable, match=cause):
        parse_time(written)


@pytest.mark.parametrize(
    "written", ["2024", 2024, "202403", 202403, "2024.03", 240305, "05032024", 20241305, 45356.6]
)
def test_a_small_number_is_not_a_time_in_1970(written):
    with pytest.raises(Unreadable, match="too small"):
        parse_time(written)


@pytest.mark.parametrize("zone", ["CET+1", "CET-1", "CEST+02:00", "EST-5", "MSK+2", "UT+1"])
def test_an_offset_from_a_named_zone_is_not_guessed(zone):
    with pytest.raises(Unreadable, match="Write the offset alone"):
        parse_time(f"5 March 2024 14:30 {zone}")


@pytest.mark.parametrize(
    "written",
    [
        {"$date": "2024-03-05T14:30:00Z"},
        {"$date": MOMENT},
        {"$date": {"$numberLong": str(MOMENT)}},
        {"$numberLong": str(MOMENT)},
        {"$numberInt": "1709649000"},
        {"$numberDouble": "1.709649E+09"},
        {"$timestamp": {"t": 1_709_649_000, "i": 1}},
        "20240305143000000",
    ],
)
def test_more_spellings_such_as_mongoexports(written):
    assert parse_time(written) == MOMENT


def test_a_mongodb_date_is_milliseconds_whatever_its_size():
    assert parse_time({"$date": {"$numberLong": "-86400000"}}) == -86_400_000
    for wrong in ({"$date": {"$numberLong": []}}, {"$date": True}, {"$timestamp": 1}):
        with pytest.raises(Unreadable, match="is not a time"):
            parse_time(wrong)
