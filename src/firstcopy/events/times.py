"""An event's time, in the ways that people write it, as epoch milliseconds."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Literal

from firstcopy.events.model import Unreadable
from firstcopy.terminal import excerpt

DateOrder = Literal["dmy", "mdy"] | None

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_EARLIEST = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND
_LATEST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND
_LONGEST = 80
_LEAST_EPOCH = 10**8  # March 1973. Below it lie years, months and counts of days.

_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d(\d{3})?)?)?")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_RFC_2822 = re.compile(
    rf"(?:\w{{3}}, )?\d\d? (?:{'|'.join(_MONTHS)}) \d{{4}} \d\d:\d\d(?::\d\d)? (?:[+-]\d{{4}}|GMT)",
    re.IGNORECASE | re.ASCII,
)
_YEAR_FIRST = re.compile(r"\d{4}\D")
_DOTTED = re.compile(r"\b\d\d?\. ?\d\d?\. ?\d{4}\b")
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
# "GMT+0100 (CET)", "+01:00[Europe/Paris]" and "+0100 CET": the offset says it all.
_NAME_BESIDE_OFFSET = re.compile(
    r"(?:GMT|UTC) ?(?=[+-]\d)|(?<=[\dZ]) ?[(\[][^)\]]*[)\]]$|(?<=[+-]\d{4}) [A-Z]{2,5}$"
)
# RFC 2822's zones, and others whose abbreviation has one meaning.
_ZONE_HOURS = {
    "UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7,
    "MDT": -6, "PST": -8, "PDT": -7, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip


def parse_time(value: object, order: DateOrder = None) -> int | None:
    """None if the field is null or empty. A time without a zone is in UTC. Raises Unreadable."""
    if type(value) is str and len(value) == 13 and value.isdecimal() and value.isascii():
        value = int(value) if value[0] != "0" else value
    if type(value) is int and 10**12 <= value < 10**13:
        return value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if value is None or (isinstance(value, str) and not (value := value.strip())):
        return None
    try:
        milliseconds = _parse(value, order)
        if _EARLIEST <= milliseconds <= _LATEST:
            return milliseconds
    except (ValueError, ArithmeticError):
        pass
    raise _refusal(value, "is not a time. Write ISO 8601, RFC 2822, or epoch seconds or ms.")


def _refusal(value: object, cause: str) -> Unreadable:
    return Unreadable(f'the time "{excerpt(str(value))}" {cause}')


def _parse(value: object, order: DateOrder) -> int:
    if isinstance(value, dict):
        return _from_mongodb(value, order)
    if isinstance(value, str) and len(value) <= _LONGEST:
        if not _NUMBER.fullmatch(value):
            return _since_epoch(_from_text(value, order))
        value = int(value) if value.isdigit() else float(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_number(value)
    if isinstance(value, datetime):
        return _since_epoch(value)
    if isinstance(value, date):
        return _since_epoch(datetime(value.year, value.month, value.day))
    raise ValueError


def _from_mongodb(wrapper: dict[str, object], order: DateOrder) -> int:
    """Extended JSON, which mongoexport and Debezium write."""
    match wrapper:
        case {"$date": {"$numberLong": str(count)} | int(count)} if not isinstance(count, bool):
            return int(count)  # milliseconds, whatever its size
        case {"$date": str(inner)} | {"$timestamp": {"t": int(inner)}}:
            return _parse(inner, order)
        case {"$numberLong": str(n)} | {"$numberInt": str(n)} | {"$numberDouble": str(n)}:
            return _parse(n, order)
    raise ValueError


def _since_epoch(moment: datetime) -> int:
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def _from_number(number: float) -> int:
    """Size gives the unit: no two of these overlap between 1973 and 5138."""
    if number == int(number) and _COMPACT.fullmatch(digits := str(int(number))):
        moment = datetime.fromisoformat(f"{digits[:8]}T{digits[8:14] or '00'}")
        return _since_epoch(moment) + int(digits[14:] or 0)
    if 0 < number < _LEAST_EPOCH:
        raise _refusal(number, "is too small for epoch seconds. Write the whole date, year first.")
    if abs(number) < 10**11:
        return round(number * 1000)
    if abs(number) < 10**14:
        return int(number)
    return int(number // 1000 if abs(number) < 10**17 else number // 10**6)


def _from_text(text: str, order: DateOrder) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if _RFC_2822.fullmatch(text):
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(text)
    return _from_free_form(text, order)


def _from_free_form(typed: str, order: DateOrder) -> datetime:
    """dateutil guesses what it is not told, so ask it twice, with opposite guesses."""
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> tzinfo:
        # CET+1 is one hour ahead of UTC to some, two to others, and one behind to POSIX.
        if name and (f"{name}+" in text or f"{name}-" in text):
            raise _refusal(typed, f"has an offset from {name}. Write the offset alone, from UTC.")
        if offset is None and name and name not in _ZONE_HOURS:
            raise _refusal(typed, f"has an unknown or ambiguous zone. Write {name} as an offset.")
        return timezone(timedelta(seconds=offset or _ZONE_HOURS.get(name or "Z", 0) * 3600))

    def read(day_first: bool, default: datetime) -> datetime:
        return parser.parse(text, default=default, dayfirst=day_first, tzinfos=zone)

    text = _CJK_DATE.sub(r"\1-\2-\3 ", _NAME_BESIDE_OFFSET.sub("", typed))
    if _YEAR_FIRST.match(text):
        order = "mdy"
    elif not order and _DOTTED.search(text):
        order = "dmy"
    one = read(order != "mdy", datetime(2000, 1, 1))
    other = read(order == "dmy", datetime(2004, 3, 2))
    if one == other:
        return one
    if one == read(order != "mdy", datetime(2004, 3, 2)):
        raise _refusal(typed, "may have its day or its month first. Set --date-order dmy or mdy.")
    raise _refusal(typed, "lacks a year, a month or a day.")
