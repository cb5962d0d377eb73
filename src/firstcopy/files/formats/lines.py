"""JSON Lines, or lines of text."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.columnar import Records
from firstcopy.events.formats import parse_json
from firstcopy.events.model import Record, Unreadable
from firstcopy.files.formats.reading import Keys
from firstcopy.kernels.compiling import Bytes, Int64s, kernel
from firstcopy.kernels.scanning import find_first
from firstcopy.kernels.strings import END, START, ByteStrings

_NEWLINE, _RETURN = b"\n\r"
_MARK = tuple(codecs.BOM_UTF8)
_ENDINGS = np.array([b"\n", b"\r\n"], object)


class Line(Record, gc=False):
    """A line's ending is no part of its value, so that it cannot change a verdict."""

    ending: bytes = b"\n"


@dataclass(frozen=True, eq=False)
class Lines(Records):
    row = Line

    endings: list[bytes]


class KeyedLine(Line, gc=False):
    """Its value has gained the fields that the names of its folders stand for."""

    written: bytes = b""


@dataclass(frozen=True, eq=False)
class KeyedLines(Lines):
    row = KeyedLine

    written: Sequence[bytes | None]


def read_lines(blocks: Iterable[bytes], name: str, max_size: int) -> Iterator[Records]:
    """Blank lines and byte-order marks are skipped.

    A line longer than `max_size` is cut short as it is read, but stays longer than that, so that
    the decoder refuses it.
    """
    number, longest = 1, max_size + len(codecs.BOM_UTF8) + len(b"\r") + 1
    for data in _whole_lines(blocks, longest):
        at = 0
        while at < len(data):
            spans, numbers, returns, at, number = _split(data, at, number, longest, BATCH_EVENTS)
            if len(spans):
                endings = _ENDINGS[returns].tolist()
                yield Lines.numbered(ByteStrings(data, spans), name, numbers.tolist(), endings)


def _whole_lines(blocks: Iterable[bytes], longest: int) -> Iterator[Bytes]:
    unfinished = b""
    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield np.frombuffer(b"".join([unfinished, memoryview(block)[:end]]), np.uint8)
            unfinished = b""
        unfinished += block[end : end + longest - len(unfinished)]
    yield np.frombuffer(unfinished, np.uint8)


@kernel
def _split(
    data: Bytes, at: int, number: int, longest: int, most: int
) -> tuple[Int64s, Int64s, Int64s, int, int]:
    """Of the `most` lines from `at` on: their spans, their numbers, and which end in a return.

    Also gives the position and the number of the line that follows.
    """
    spans, count = np.empty((most, 2), np.int64), 0
    numbers, returns = np.empty(most, np.int64), np.empty(most, np.int64)
    for _ in range(most):
        if at >= len(data):
            break
        end = find_first(data, at, len(data), ((0xFF, _NEWLINE),))
        marked = end - at >= 3 and (data[at], data[at + 1], data[at + 2]) == _MARK
        first = start = at + 3 * marked
        while first < end and (data[first] == 32 or 9 <= data[first] <= _RETURN):
            first += 1
        numbers[count], returns[count] = number, end > start and data[end - 1] == _RETURN
        spans[count, START], spans[count, END] = start, end - returns[count]
        count += first < end or end - at >= longest
        at, number = end + 1, number + 1
    return spans[:count], numbers[:count], returns[:count], at, number


def with_keys(records: Records, keys: Keys) -> Records:
    """Each object gains those that it lacks, at its end."""
    if not keys or not records:
        return records
    values = [*records.values]
    for index, value in enumerate(values):
        with suppress(Unreadable):
            own, value = parse_json(value or b""), (value or b"").rstrip()
            added = {name: key for name, key in keys.items() if name not in own}
            if added and value.endswith(b"}"):
                comma = b"," if own else b""
                values[index] = value[:-1] + comma + msgspec.json.encode(added)[1:]
    name, endings = records.partitions[0], endings_of(records)
    return KeyedLines.numbered(values, name, records.offsets, endings, records.values)


def without_keys(records: Records) -> Records:
    """As their file has them."""
    return replace(records, values=records.written) if isinstance(records, KeyedLines) else records


def endings_of(records: Records) -> list[bytes]:
    return records.endings if isinstance(records, Lines) else [b"\n"] * len(records)
