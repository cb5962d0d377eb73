"""A record's value as plain data."""

import re
from collections.abc import Callable, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any, Protocol

import msgspec
import numpy as np

from firstcopy.events.columnar import Faults, Records
from firstcopy.events.model import Record, Unreadable
from firstcopy.events.scanner import Scanner
from firstcopy.kernels.strings import Strings

MAX_DEPTH = 128
WHOLE_VALUE = "@value"  # the one field of a value that is plain text

Column = Sequence[Any]  # Strings, if it has nothing else
# It passes over the records that are among the faults, and adds those that it cannot read.
Picker = Callable[[Records, Faults], list[Column]]

_AN_ARRAY = "an array, not an object. Write one object for each event, as `jq -c '.[]'` does."
# A short first cell, and no space after it as there would be in prose.
_TABLE_ROW = re.compile(r'(?:"[^"\n]*"|[^\s,;|"]{0,200})(?:\t|[,;|](?! ))')
_STRING = re.compile(rb'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_NOT_A_NUMBER = re.compile(rb"(" + _STRING.pattern + rb")|NaN|-?Infinity", re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_ESCAPE = re.compile(
    rb"\\ud[89ab]..\\ud[c-f]..|(?P<lone>\\ud[89a-f][0-9a-f]{2})|\\\\", re.IGNORECASE
)


class Format(Protocol):
    def parse(self, record: Record) -> dict[str, Any]:
        """Every field of a record's value. Raises Unreadable."""

    def picker(self, names: Sequence[str]) -> Picker:
        """A function that gives just these top-level fields, with None where one is absent."""

        def pick(records: Records, faults: Faults) -> list[Column]:
            rows = [self._row(records, position, names, faults) for position in range(len(records))]
            return [[row[column] for row in rows] for column in range(len(names))]

        return pick

    def _row(self, records: Records, position: int, names: Sequence[str], faults: Faults) -> Column:
        try:
            if position not in faults:
                return list(map(self.parse(records[position]).get, names))
        except Unreadable as cause:
            faults[position] = str(cause)
        return [None] * len(names)


class TextFormat(Format):
    def parse(self, record: Record) -> dict[str, Any]:
        return {WHOLE_VALUE: to_text(record.value or b"")}


class Json(Format):
    def parse(self, record: Record) -> dict[str, Any]:
        return parse_json(record.value or b"")

    def picker(self, names: Sequence[str]) -> Picker:
        """A whole number may come as its digits, which every setting reads in the same way."""
        scanner, pick_declined = Scanner(names), self._parsing_picker(names)

        def pick(records: Records, faults: Faults) -> list[Column]:
            columns, declined = scanner.scan(records.buffer.with_items(dict.fromkeys(faults)))
            if not declined:
                return [*columns]
            own_faults: Faults = {}
            parsed = pick_declined(records.take(declined), own_faults)
            faults.update((declined[at], cause) for at, cause in own_faults.items())
            return list(map(_with_cells, columns, repeat(declined), parsed))

        return pick

    def _parsing_picker(self, names: Sequence[str]) -> Picker:
        """Skips the other fields without building them. Anything unusual is left to `parse`."""
        if not all(map(_is_plain, names)):
            return super().picker(names)
        spelled = {f"field{i}": name for i, name in enumerate(names)}
        slots = [(slot, object, None) for slot in spelled]
        row = msgspec.defstruct("Row", slots, rename=spelled, gc=False)
        decode = msgspec.json.Decoder(row).decode

        def pick(records: Records, faults: Faults) -> list[Column]:
            rows: list[object] = []
            for value in records.values:
                try:
                    check_depth(value or b"")
                    rows.append(decode(value or b""))
                except (Unreadable, msgspec.DecodeError, UnicodeDecodeError):
                    rows.append(row(*self._row(records, len(rows), names, faults)))
            return [list(map(attrgetter(slot), rows)) for slot in spelled]

        return pick


def _with_cells(column: Strings[str | None], indexes: list[int], cells: Column) -> Column:
    if all(cell is None or type(cell) is str for cell in cells):
        return column.with_items(dict(zip(indexes, cells, strict=True)))
    mixed: list[object] = [*column]
    for index, cell in zip(indexes, cells, strict=True):
        mixed[index] = cell
    return mixed


def parse_json(value: bytes) -> dict[str, Any]:
    try:
        parsed = decode_json(value)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Unreadable(_why_not_json(value, error)) from None
    if isinstance(parsed, str) and parsed.lstrip().startswith("{"):  # it was encoded twice
        return parse_json(parsed.encode())
    if not isinstance(parsed, dict):
        raise Unreadable(_AN_ARRAY if isinstance(parsed, list) else "JSON, but not an object")
    return parsed


def decode_json(json: bytes) -> object:
    """Raises msgspec's errors, or Unreadable if it is nested too deeply."""
    check_depth(json)
    try:
        return msgspec.json.decode(json)
    except msgspec.DecodeError:
        return msgspec.json.decode(_mended(json))


def _is_plain(name: str) -> bool:
    """Whether msgspec takes it as the name of a field."""
    return name.isprintable() and '"' not in name and "\\" not in name


def check_depth(json: bytes) -> None:
    """A parser's own limit would depend on the version of Python and on the caller's stack."""
    # `replace` leaps from one to the next, where `count` would look at every byte.
    if len(json) - len(json.replace(b"{", b"").replace(b"[", b"")) <= MAX_DEPTH:
        return
    steps = _STRING.sub(b"", json).translate(_STEPS, _NOT_BRACKETS)
    if np.frombuffer(steps, np.int8).cumsum(dtype=np.int32).max(initial=0) > MAX_DEPTH:
        raise Unreadable(f"nested more than {MAX_DEPTH} levels deep")


def to_text(value: bytes) -> str:
    try:
        return value.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unreadable(f"not UTF-8 (byte {error.start + 1}). Write it as UTF-8.") from None


def _mended(json: bytes) -> bytes:
    """Without what writers put and msgspec refuses: a byte-order mark, NaN and half an emoji.

    The last is what Java and JavaScript leave when they cut a string to a length.
    """
    json = json.removeprefix(b"\xef\xbb\xbf")
    if b"NaN" in json or b"Infinity" in json:
        json = _NOT_A_NUMBER.sub(lambda found: found[1] or b"null", json)
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found["lone"] else found[0], json)


def _why_not_json(value: bytes, error: Exception) -> str:
    if value[:1] == b"\0" and len(value) >= 5:
        return "not JSON: it looks like the Schema Registry's wire format. Set --format registry."
    text = to_text(value).strip()
    if not text:
        return "not JSON: the value is empty"
    if text.startswith(("//", "```")):
        return "not JSON: a comment or a code fence. Remove it."
    if text[0] not in "{[" and _TABLE_ROW.match(text):
        return "not a JSON object: it looks like a row of CSV. A file needs a header, and .csv."
    if text[0] not in "{[":
        return "not a JSON object. For plain text, set --format text."
    if text[0] == "[":
        return _AN_ARRAY
    if text == "{":
        return "an object over several lines. Put each on one line, as `jq -c .` does."
    if "}\r{" in text:
        return "lines that end in CR alone. Save the file with LF or CRLF line endings."
    cause = str(error).removeprefix("JSON is malformed: ")
    if "truncated" in cause:
        return (
            "not valid JSON: it ends too soon. An event must be whole, and in a file on one line."
        )
    if "trailing characters" in cause:
        return f"not valid JSON: {cause}. Send one object for each event, and nothing after it."
    return f"not valid JSON: {cause}"
