"""Writes CSV and TSV, in the input's dialect if it has one."""

import csv
import re
from collections.abc import Iterable

from firstcopy.events.columnar import Records
from firstcopy.files.formats.csv import MARK, CsvRows
from firstcopy.files.formats.reading import Dialect, Layout
from firstcopy.files.formats.writing import Columns, Types, Write, as_cell, fields_of, listed

_DELIMITERS = {"csv": (",", ";", "|"), "tsv": ("\t",)}
# A spreadsheet runs what starts so, unless it is a number. Quotes before it count, so that
# `unescaped` can tell ours from the cell's own.
_FORMULA = re.compile(r"(?![+-][0-9]+(\.[0-9]+)?\Z)['\s]*[=+@-]")


class CsvWriter:
    def __init__(self, write: Write, layout: Layout, types: Types, form: str) -> None:
        self._write, self._added = write, list(types)
        self._own = layout.columns or ()
        dialect = layout.dialect or Dialect("" if form else ",")
        if form and dialect.named != form and dialect.delimiter not in _DELIMITERS[form]:
            dialect = dialect._replace(delimiter=_DELIMITERS[form][0])
        self._dialect = dialect
        self._verbatim = bool(layout.heading) and not types and dialect == layout.dialect
        if self._verbatim:
            write((layout.heading or "").encode())
        elif self._own or types:
            header = [*map(dict(dialect.titles).get, self._own, self._own), *types]
            write((MARK * dialect.marked + self._lines([header])).encode())

    def write(self, records: Records | None, columns: Columns) -> None:
        if self._verbatim and isinstance(records, CsvRows) and not columns:
            self._write("".join(records.written).encode())
            return
        given = {} if records is None else fields_of(records, self._own)
        given |= {name: list(map(_escaped, listed(column))) for name, column in columns.items()}
        cells = [given[name] for name in (*self._own, *self._added)]
        self._write(self._lines(zip(*cells, strict=True)).encode())

    def finish(self) -> None:
        pass

    def _lines(self, rows: Iterable[Iterable[object]]) -> str:
        # With any other ending, Python before 3.13 would leave one of CR and LF unquoted.
        writer = csv.writer(_Echo(), delimiter=self._dialect.delimiter, lineterminator="\r\n")
        ending = self._dialect.ending
        return "".join(writer.writerow(map(as_cell, row))[:-2] + ending for row in rows)


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    """A cell of a column that we added, as it was before it was written."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


class _Echo:
    """`writerow` returns what its file's `write` does."""

    def write(self, line: str) -> str:
        return line
