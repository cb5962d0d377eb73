"""The outputs of a run, read again, whatever their format."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from operator import contains
from typing import Any, NamedTuple

import msgspec

from firstcopy.cleaning.columns import CLUSTER, KEEP
from firstcopy.events.columnar import Records, indexes_of
from firstcopy.events.formats import decode_json, parse_json
from firstcopy.events.model import Record, Unreadable
from firstcopy.files.folders import list_folder
from firstcopy.files.formats.csv_writer import unescaped
from firstcopy.files.formats.reading import Reading
from firstcopy.files.places import place_at
from firstcopy.files.reader import InputFile, explained
from firstcopy.files.sinks import PREFIX
from firstcopy.settings.engine import EngineSettings

MOST_SEARCHES = 12  # of each row's bytes. With more, it is quicker to parse them all

# A duplicate is cut out, not parsed: its bytes are what is compared, and the decoder puts up with
# more than a strict parser does.
_DUPLICATE = re.compile(rb'\{\s*"lineage":\s*(\{.*?\}),\s*"event":(.*)\}\s*', re.DOTALL)
_MAY_BE_JSON = re.compile(r"[-\d{\[]|true|false")


class Unwrapped(NamedTuple):
    row: Record  # in the output
    lineage: dict[str, str]  # empty if the row is not of the kind that the output holds
    value: bytes | None  # None for a dead letter that only points to its record


class _Letter(msgspec.Struct):
    lineage: dict[str, Any] = {}
    event: str | None = None
    event_base64: bytes | None = None


def output_files(path: str, settings: EngineSettings, as_text: bool = False) -> list[InputFile]:
    """The file, or the parts of the folder."""
    place, reading = place_at(path), Reading.of(settings)
    # In a JSON string, one byte can take six.
    max_size, fields = 8 * reading.max_size + 2**20, [*reading.fields, "source", PREFIX + "source"]
    reading = replace(reading, max_size=max_size, fields=fields, as_text=as_text)
    with explained(path):
        if not place.is_folder():
            return [InputFile(place, reading)]
        parts = list_folder(place, all_tables=True).files.values()
    return [InputFile(part.place, reading, part.keys) for part in parts]


def is_table(file: InputFile) -> bool:
    return file.layout().columns is not None


def unwrapped(
    kind: str, path: str, settings: EngineSettings, containing: Collection[str] | None = None
) -> Iterator[list[Unwrapped]]:
    """`kind` is duplicates, dead_letter or lineage.

    To save time, it may leave out the rows in which no string ends in one of `containing`.
    """
    for file in output_files(path, settings):
        # A line of JSON wraps an event that has its keys already.
        rows = file if is_table(file) else file.without_keys()
        yield from _unwrapped(kind, rows, settings, containing)


def _unwrapped(
    kind: str, file: InputFile, settings: EngineSettings, containing: Collection[str] | None
) -> Iterator[list[Unwrapped]]:
    has_columns, is_csv = is_table(file), file.layout().dialect is not None

    def own_cells(fields: dict[str, Any]) -> dict[str, Any]:
        if not is_csv:
            return fields
        return {name: unescaped(one) if type(one) is str else one for name, one in fields.items()}

    def unwrap(row: Record) -> Unwrapped:
        line = row.value or b""
        try:
            if kind == "duplicates" and not has_columns:
                fields, value = _duplicate_line(line, settings.format == "text")
            elif kind == "duplicates":
                fields, value = _duplicate_row(line)
                fields = own_cells(fields)
            elif kind == "dead_letter":
                fields, value = _dead_letter(own_cells(parse_json(line)))
            else:
                fields, value = own_cells(parse_json(line)), None
        except (ValueError, RecursionError, Unreadable):
            return Unwrapped(row, {}, line)
        lineage = {name: _as_header(one) for name, one in fields.items() if one not in (None, "")}
        return Unwrapped(row, lineage, value)

    for batch in file:
        if containing is not None and len(containing) <= MOST_SEARCHES:
            batch = batch.take(_rows_containing(batch, containing))
        yield list(map(unwrap, batch))


def _rows_containing(rows: Records, endings: Collection[str]) -> list[int]:
    """The first row is always among them, since it tells what kind of run wrote the file."""
    values, found = [value or b"" for value in rows.values], {0}
    for ending in endings:
        needle = msgspec.json.encode(ending.encode(errors="replace").decode())[1:]
        found.update(indexes_of(map(contains, values, repeat(needle))))
    return sorted(found)


def _duplicate_line(line: bytes, is_text: bool) -> tuple[dict[str, Any], bytes | None]:
    if not (parts := _DUPLICATE.fullmatch(line)):
        raise ValueError("not a line of a duplicates file")
    event = msgspec.json.decode(parts[2], type=str).encode() if is_text else parts[2].strip()
    return msgspec.json.decode(parts[1]), event


def _duplicate_row(row: bytes) -> tuple[dict[str, Any], bytes | None]:
    event = parse_json(row)
    names = [name for name in event if name.startswith(PREFIX)]
    lineage = {name.removeprefix(PREFIX): event.pop(name) for name in names}
    if lineage.get(KEEP):
        lineage[CLUSTER] = event.pop(CLUSTER, None)
    return lineage, msgspec.json.encode(event)


def _dead_letter(row: dict[str, Any]) -> tuple[dict[str, Any], bytes | None]:
    fields = {name: cell for name, cell in row.items() if cell != ""}
    letter = msgspec.convert(fields, _Letter)
    lineage = letter.lineage or {name: fields.get(name) for name in ("source", "error")}
    return lineage, letter.event_base64 if letter.event is None else letter.event.encode()


def _as_header(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def as_any_table_keeps(value: bytes, added: Collection[str] = ()) -> bytes:
    """An event without what a table may change: order, absent fields, types, and added columns."""
    try:
        fields = parse_json(value).items()
        own = {name: one for name, one in fields if not (name.startswith(PREFIX) or name in added)}
    except Unreadable:
        return value.strip()
    return msgspec.json.encode(_untyped(own), order="sorted")


def _untyped(node: object) -> object:
    if isinstance(node, str) and _MAY_BE_JSON.match(node):
        with suppress(msgspec.DecodeError, Unreadable):
            node = decode_json(node.encode())
    if isinstance(node, dict):
        fields = ((name, _untyped(inner)) for name, inner in node.items())
        return {name: inner for name, inner in fields if inner not in (None, "")}
    if isinstance(node, list):
        return list(map(_untyped, node))
    return int(node) if isinstance(node, float) and node.is_integer() else node
