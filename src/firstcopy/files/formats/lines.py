"""JSON Lines, or lines of text."""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import msgspec
import numpy as np

from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.columnar import Records, places
from firstcopy.events.formats import parse_json
from firstcopy.events.model import Record, Unreadable
from firstcopy.files.formats.reading import Keys

_BRACE, _NEWLINE = b"{\n"


class Line(Record, gc=False):
    """A line's ending is no part of its value, so that it cannot change a verdict."""

    ending: bytes = b"\n"


@dataclass(frozen=True, eq=False)
class Lines(Records):
    row = Line

    endings: list[bytes]


def read_lines(blocks: Iterable[bytes], name: str, max_size: int) -> Iterator[Records]:
    """Blank lines and byte-order marks are skipped.

    A line longer than `max_size` is cut short as it is read, but stays longer than that, so that
    the decoder refuses it.
    """
    number, longest = 1, max_size + len(codecs.BOM_UTF8) + len(b"\r") + 1
    for lines in _split(blocks, longest):
        for start in range(0, len(lines), BATCH_EVENTS):
            if batch := _records(
                lines[start : start + BATCH_EVENTS], name, number + start, longest
            ):
                yield batch
        number += len(lines)


def _records(lines: list[bytes], name: str, first_number: int, longest: int) -> Lines:
    count, blank = len(lines), set()
    values: list[bytes | None] = [*lines]
    endings = [b"\n"] * count
    for place in places([line[-1:] != b"}" or line[0] != _BRACE for line in lines]):
        line = lines[place]
        values[place] = value = line.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")
        if line.endswith(b"\r"):
            endings[place] = b"\r\n"
        if not value.strip() and len(line) < longest:
            blank.add(place)
    numbers, absent = list(range(first_number, first_number + count)), [None] * count
    found = Lines(values, [name] * count, numbers, [*absent], [*absent], [*absent], endings)
    return found.take([at for at in range(count) if at not in blank]) if blank else found


def _split(blocks: Iterable[bytes], longest: int) -> Iterator[list[bytes]]:
    unfinished = bytearray()
    for block in blocks:
        # Like `split`, which would hold the GIL while it looks at every byte.
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == _NEWLINE).tolist()
        lines = [block[last + 1 : end] for last, end in pairwise([-1, *ends, len(block)])]
        unfinished += lines[0][: longest - len(unfinished)]
        if len(lines) > 1:
            lines[0] = bytes(unfinished)
            unfinished = bytearray(lines.pop()[:longest])
            yield lines
    yield [bytes(unfinished)]


def with_keys(records: Records, keys: Keys) -> Records:
    """Each object gains those that it lacks, at its end."""
    for place, value in enumerate(records.values if keys else ()):
        with suppress(Unreadable):
            own, value = parse_json(value or b""), (value or b"").rstrip()
            added = {name: key for name, key in keys.items() if name not in own}
            if added and value.endswith(b"}"):
                comma = b"," if own else b""
                records.values[place] = value[:-1] + comma + msgspec.json.encode(added)[1:]
    return records
