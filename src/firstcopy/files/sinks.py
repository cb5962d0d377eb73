"""Rows to an output, in the format that its name gives."""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, cached_property
from itertools import chain, repeat
from typing import Any

import msgspec

from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Records
from firstcopy.files.formats.csv_writer import CsvWriter
from firstcopy.files.formats.lines import endings_of, without_keys
from firstcopy.files.formats.reading import Layout
from firstcopy.files.formats.writing import Columns, OutputTable, Types, Write, listed
from firstcopy.files.output import Output, claimed
from firstcopy.files.spool import Spool
from firstcopy.settings.files import TYPED, named_format

PREFIX = "lineage_"  # of the columns that a table of duplicates has beside the input's

_encode = msgspec.json.Encoder().encode


@contextmanager
def table_file(path: str, types: Types) -> Iterator[Callable[[Columns], None]]:
    """Gives a function that adds rows. The file takes its place only if the block ends well."""
    with (
        claimed([path]),
        closing(Output.at(path)) as output,
        closing(open_sink(output, types)) as sink,
    ):
        yield lambda columns: sink.write(None, columns)
        sink.finish()
        output.complete(durable=False)
        output.publish(durable=False)


def open_sink(
    output: Output, types: Types, layout: Callable[[], Layout] = lambda: Layout(())
) -> "JsonSink | TableSink":
    """For records of that `layout`, or columns of these `types`, or both side by side.

    The layout is asked for late, since a stream's is not known before it is read.
    """
    named = named_format(output.path)
    if named.is_table:
        return TableSink(output.write, named.format, types, layout)
    return JsonSink(output.write, lambda: named.format == "json" and layout().is_array)


def sink_like(output: Output, types: Types, layout: Layout) -> "JsonSink | TableSink":
    """In the format of the file that has this `layout`, whatever its name."""
    if layout.columns is None:
        return JsonSink(output.write, lambda: layout.is_array, keyed=False)
    form = layout.schema.container if layout.schema else ""
    # An empty file has no header to add columns to.
    return TableSink(output.write, form, types if layout.columns else {}, lambda: layout)


class JsonSink:
    """JSON Lines, or an array."""

    def __init__(self, write: Write, is_array: Callable[[], bool], keyed: bool = True) -> None:
        """Unless `keyed`, events lose the fields that they have from the names of folders."""
        self._write, self._is_array, self._keyed = write, cache(is_array), keyed
        self._begun = False

    def write(self, records: Records | None, columns: Columns) -> None:
        """One or the other."""
        if records is None:
            self.write_values(objects(columns))
            return
        records = records if self._keyed else without_keys(records)
        endings = endings_of(records)
        if self._is_array() or len(set(endings)) != 1:
            self.write_values(records.values, endings)
        else:
            self._write(records.buffer.joined(endings[0]).data)

    def write_values(self, values: Iterable[Any], endings: Iterable[bytes] | None = None) -> None:
        if not self._is_array():
            lines = zip(values, endings or repeat(b"\n"), strict=False)
            self._write(b"".join(chain.from_iterable(lines)))
        elif items := b",\n".join(values):
            self._write((b",\n" if self._begun else b"[\n") + items)
            self._begun = True

    def finish(self) -> None:
        if self._is_array():
            self._write(b"\n]\n" if self._begun else b"[]\n")

    def close(self) -> None:
        pass


def objects(columns: Columns) -> Iterator[bytes]:
    """Each row in JSON, without its nulls."""
    return map(_encode, map(_object_type(*columns), *map(listed, columns.values())))


@cache
def _object_type(*names: str) -> type[msgspec.Struct]:
    slots = [(name, object, None) for name in names]
    return msgspec.defstruct("Row", slots, omit_defaults=True, gc=False)


class TableSink:
    """CSV, TSV, Parquet or Arrow. Events in JSON wait on disk until all their fields are known.

    Without a `form`, it is delimited as the input is.
    """

    def __init__(self, write: Write, form: str, types: Types, layout: Callable[[], Layout]) -> None:
        self._write, self._format, self._types, self._layout = write, form, types, cache(layout)
        self._spool: Spool | None = None

    @cached_property
    def _table(self) -> OutputTable | Spool:
        if self._layout().columns is not None:
            return self._begin(self._layout())
        self._spool = Spool()
        return self._spool

    def write(self, records: Records | None, columns: Columns) -> None:
        if len(records if records is not None else next(iter(columns.values()))):
            self._table.write(records, columns)

    def finish(self) -> None:
        if isinstance(table := self._table, Spool):
            spool = table
            table = self._begin(spool.layout(self._layout(), typed=self._format in TYPED))
            for records, columns in spool:
                table.write(records, columns)
        table.finish()

    def close(self) -> None:
        if self._spool:
            self._spool.close()

    def _begin(self, layout: Layout) -> OutputTable:
        refuse_taken_column(layout, self._types)
        if self._format not in TYPED:
            return CsvWriter(self._write, layout, self._types, self._format)
        from firstcopy.files.formats.table_writer import TableWriter

        # Streams are often named .arrow too, and what reads the input should read the output.
        from_stream = layout.schema and layout.schema.container == "arrows"
        form = "arrows" if self._format == "arrow" and from_stream else self._format
        return TableWriter(self._write, layout, self._types, form)


def refuse_taken_column(layout: Layout, added: Container[str]) -> None:
    if taken := next((name for name in layout.columns or () if name in added), None):
        raise FirstcopyError(
            f"the input has a column {taken} of its own, and this output needs that name. "
            "Rename or drop the column, or write the output as JSON Lines."
        )
