"""Reads CSV and TSV, as spreadsheets, databases and Spark write them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import msgspec

from firstcopy.events.batches import batches
from firstcopy.events.columnar import Records
from firstcopy.events.model import Record
from firstcopy.events.paths import roots_of
from firstcopy.files.formats.reading import Broken, Dialect, Keys, Layout, Opened, Reading
from firstcopy.settings.units import format_size
from firstcopy.terminal import excerpt

MARK = "\ufeff"
DELIMITERS = ",;\t|"
LINES_ABOVE_HEADER = 30

_BACKSLASHED = re.compile(r'\\(["\\])')
_encode = msgspec.json.Encoder().encode


class CsvRow(Record, gc=False):
    """Its value is JSON."""

    written: str = ""  # as it stands in the file


@dataclass(frozen=True, eq=False)
class CsvRows(Records):
    row = CsvRow

    written: list[str]


def read_csv(
    blocks: Iterable[bytes], name: str, reading: Reading, keys: Keys, named: str
) -> Opened:
    """`named` is csv or tsv, if the file's name says so."""
    longest = 2 * reading.max_size + 2**20
    csv.field_size_limit(max(csv.field_size_limit(), longest))
    lines = _lines(blocks, longest)
    top = list(islice(lines, LINES_ABOVE_HEADER))
    if not "".join(top).strip(f"{MARK} \r\n"):
        return Opened(Layout(()), iter(()))
    index, delimiter = _find_header(top, reading.fields, "\t" if named == "tsv" else ",")
    cursor = _Cursor(chain(top[index:], lines), delimiter, longest, index + 1)
    header, written = cursor.row(None)
    titles = _titles(header, reading.fields)
    columns = _as_fields(titles, [*reading.fields, *reading.labels])
    keys = {key: value for key, value in keys.items() if key not in columns}
    ending = written[len(written.rstrip("\r\n")) :] or "\n"
    spelled = tuple(zip(columns, titles, strict=True))
    dialect = Dialect(delimiter, ending, top[0].startswith(MARK), named, spelled)
    heading = "".join(top[:index]) + written.rstrip("\r\n") + ending
    layout = Layout((*columns, *keys), dialect=dialect, heading=None if keys else heading)
    rows = _rows(cursor, header, columns, keys, name, ending)
    sized = batches(rows, lambda row: len(row.value or b""), reading.block_bytes)
    return Opened(layout, map(CsvRows.of, sized))


def _lines(blocks: Iterable[bytes], longest: int) -> Iterator[str]:
    """With their endings, which may be CR alone."""
    number, rest = 0, b""
    for block in chain(filter(None, blocks), [b""]):
        lines = (rest + block).splitlines(keepends=True)
        rest = lines.pop() if block and not block.endswith(b"\n") else b""
        for line in lines:
            number += 1
            try:
                yield line.decode()
            except UnicodeDecodeError:
                raise Broken(f'line {number:,} is not UTF-8. Save it as "CSV UTF-8".') from None
        if len(rest) > longest:
            raise _endless(number + 1, longest)


def _endless(number: int, longest: int) -> Broken:
    return Broken(
        f"the row on line {number:,} does not end within {format_size(longest)}. "
        "Close its quote, or raise --max-event-size."
    )


def names_a_field(cells: Iterable[str], fields: Sequence[str]) -> bool:
    wanted = set(map(str.casefold, roots_of(fields)))
    return any(cell.strip().strip('"').casefold() in wanted for cell in cells)


def _find_header(lines: list[str], fields: Sequence[str], usual: str) -> tuple[int, str]:
    """The first line that names a field, and the delimiter with which it does."""
    ranked = []
    for index, line in enumerate(lines):
        for delimiter in usual + DELIMITERS:
            cells = next(csv.reader([line.removeprefix(MARK)], delimiter=delimiter), [])
            names = [name for cell in cells if (name := cell.strip().strip('"'))]
            has_field = names_a_field(names, fields)
            # Above the header, "Content" is a title. Below "text", "a,title" is a row.
            is_sure = has_field and (len(names) > 1 or names[0] in fields)
            rank = has_field, is_sure, is_sure or min(len(names), 2), -index, len(names)
            ranked.append((rank, index, delimiter, names))
    (has_field, *_), index, delimiter, names = max(ranked, key=lambda candidate: candidate[0])
    if not has_field:
        raise Broken(
            f"no header names any of {', '.join(fields)}; line {index + 1} has "
            f"{excerpt(', '.join(names), 200)}. Set --text, or add a header."
        )
    return index, delimiter


def _titles(header: list[str], fields: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip()
        if name in names and name in fields:
            raise Broken(f"it has two columns named {excerpt(name)}. Rename one.")
        while not name or name in names:
            name = f"{name or 'column'} {number}"
        names[name] = None
    return list(names)


def _as_fields(titles: list[str], fields: Sequence[str]) -> list[str]:
    """People capitalise a header, so `Title` is the field `title` unless a column is so named."""
    absent = {field.casefold(): field for field in fields if field not in titles}
    return [title if title in fields else absent.pop(title.casefold(), title) for title in titles]


def _rows(
    cursor: "_Cursor", header: list[str], columns: list[str], keys: Keys, name: str, ending: str
) -> Iterator[CsvRow]:
    ragged = False
    while cursor.has_more():
        number = cursor.number
        cells, written = cursor.row(len(columns))
        if cells == header or not any(map(str.strip, cells)):  # files were joined, or it is blank
            continue
        if any(map(str.strip, cells[len(columns) :])):
            delimiter = "tab" if cursor.delimiter == "\t" else f'"{cursor.delimiter}"'
            raise _misfit(number, cells, columns, f"Put quotes around a cell with a {delimiter}.")
        if not written.endswith(("\n", "\r")):
            if len(cells) < len(columns) and not ragged:
                raise _misfit(number, cells, columns, "The file seems cut short.")
            written += ending
        ragged |= len(cells) < len(columns)
        row = dict(zip_longest(columns, cells[: len(columns)], fillvalue=""))
        yield CsvRow(_encode({**row, **keys}), name, number, written=written)


def _misfit(number: int, cells: list[str], columns: list[str], advice: str) -> Broken:
    return Broken(
        f"the header has {len(columns)} cells, but line {number:,} has {len(cells)}. {advice}"
    )


class _Cursor:
    """Takes rows from lines. A row is read in the first way of quoting that fits the header."""

    def __init__(self, lines: Iterator[str], delimiter: str, longest: int, number: int) -> None:
        self.delimiter, self.number = delimiter, number
        self._lines, self._longest = lines, longest
        self._ahead: deque[str] = deque()
        self._used = 0
        self._ways: list[Callable[[Iterator[str]], list[str]]] = [self._doubled, self._backslashed]
        if delimiter == "\t":
            self._ways.append(self._unquoted)

    def has_more(self) -> bool:
        self._ahead.extend(islice(self._lines, 0 if self._ahead else 1))
        return bool(self._ahead)

    def row(self, width: int | None) -> tuple[list[str], str]:
        """Its cells, and its lines."""
        misfits: list[tuple[list[str], int] | csv.Error] = []
        for way in self._ways:
            try:
                cells = way(self._from_here())
                if width in (None, len(cells)):
                    return cells, self._advance(self._used)
                misfits.append((cells, self._used))
            except csv.Error as error:
                misfits.append(error)
        if isinstance(usual := misfits[0], tuple):
            return usual[0], self._advance(usual[1])
        if "limit" in str(usual):
            raise _endless(self.number, self._longest)
        if "end of data" in str(usual):
            raise Broken(f"a quote on line {self.number:,} is never closed. It may be cut short.")
        raise Broken(f'line {self.number:,} has a stray quote. Inside a cell, write " as "".')

    def _from_here(self) -> Iterator[str]:
        self._used = size = 0
        while size <= self._longest:
            if self._used == len(self._ahead):
                if (line := next(self._lines, None)) is None:
                    return
                self._ahead.append(line)
            line = self._ahead[self._used]
            self._used, size = self._used + 1, size + len(line)
            yield line if self._used > 1 else line.removeprefix(MARK)
        raise csv.Error("past the limit")

    def _advance(self, count: int) -> str:
        self.number += count
        return "".join([self._ahead.popleft() for _ in range(count)])

    def _doubled(self, lines: Iterator[str]) -> list[str]:
        return next(csv.reader(lines, delimiter=self.delimiter, strict=True))

    def _backslashed(self, lines: Iterator[str]) -> list[str]:
        """As Spark and MySQL write a quote."""
        return self._doubled(_BACKSLASHED.sub(_as_doubled, line) for line in lines)

    def _unquoted(self, lines: Iterator[str]) -> list[str]:
        """In plain TSV, a quote is a character like any other."""
        return next(lines).rstrip("\r\n").split("\t")


def _as_doubled(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"
