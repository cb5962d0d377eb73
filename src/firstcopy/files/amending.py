"""Changes to the outputs of a finished run. Each is made whole or not at all."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from firstcopy.cleaning.columns import CLUSTER
from firstcopy.events.columnar import Records
from firstcopy.events.retraction import Retraction
from firstcopy.files.formats.compression import MAGIC_BYTES, compression_of
from firstcopy.files.formats.reading import Layout
from firstcopy.files.formats.writing import Types, fields_of
from firstcopy.files.output import Output, explained
from firstcopy.files.reader import InputFile
from firstcopy.files.sinks import PREFIX, JsonSink, TableSink, open_sink
from firstcopy.settings.files import named_format

_RELEASED = PREFIX + "released"


def mark_released(duplicates: InputFile, positions: Container[int]) -> None:
    layout = duplicates.layout()
    if layout.columns:
        layout = replace(layout, columns=tuple(one for one in layout.columns if one != _RELEASED))
    with _rewritten(duplicates.path, {_RELEASED: "bool"}, layout) as sink:
        for rows in duplicates:
            here = [offset in positions for offset in rows.offsets]
            if isinstance(sink, JsonSink):
                sink.write_values(map(_marked, rows.values, here))
            else:
                before = fields_of(rows, [_RELEASED])[_RELEASED]
                marks = [now or bool(then) or None for now, then in zip(here, before, strict=True)]
                sink.write(rows, {_RELEASED: marks})


def _marked(line: bytes | None, released: bool) -> bytes | None:
    if not line or not released:
        return line
    head, brace, rest = line[1:].partition(b"{")
    return line[:1] + head + brace + b'"released":true,' + rest


def append(
    clean: InputFile, added: Sequence[Records], of_inputs: Layout, clusters: Mapping[str, str]
) -> None:
    """Lines are added in place. Any other file is written again.

    After a run with --keep, `clusters` has one for each added source.
    """
    if not named_format(clean.path).is_table and not clean.layout().is_array:
        lines: list[bytes | memoryview] = []
        for rows in added:
            JsonSink(lines.append, lambda: False).write(rows, {})
        _add(Path(clean.path), b"".join(lines))
        return
    with _rewritten(clean.path, {}, Layout.common([clean.layout(), of_inputs])) as sink:
        for rows in clean:
            sink.write(rows, {})
        for rows in added:
            own = {CLUSTER: [clusters[one] for one in rows.sources]} if clusters else {}
            sink.write(rows, own)


def add_retractions(path: str, retractions: Iterable[Retraction]) -> None:
    with explained(path):
        _add(Path(path), msgspec.json.Encoder().encode_lines(retractions))


@contextmanager
def _rewritten(path: str, types: Types, layout: Layout) -> Iterator[JsonSink | TableSink]:
    with (
        closing(Output.at(path)) as output,
        closing(open_sink(output, types, lambda: layout)) as sink,
    ):
        yield sink
        sink.finish()
        output.complete(durable=True)
        output.publish(durable=True)


def _add(path: Path, lines: bytes) -> None:
    with path.open("a+b", buffering=0) as file:
        size = file.tell()
        if compression := compression_of(os.pread(file.fileno(), MAGIC_BYTES, 0)):
            lines = compression.compress(lines)
        elif size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            lines = b"\n" + lines
        try:
            while lines:
                lines = lines[file.write(lines) :]
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(size)
            raise
