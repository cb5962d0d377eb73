"""Batches of records from JSON Lines: plain or gzip, a file or a stream."""

import codecs
import io
import os
import re
import select
import threading
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import click

from firstcopy.errors import FirstcopyError
from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.columnar import Records, places
from firstcopy.events.formats import CONVERT_CSV
from firstcopy.events.model import Record
from firstcopy.terminal import printable

STANDARD_STREAM = "-"
BLOCK_BYTES = 3 * 2**20
LINGER_SECONDS = 0.1  # how long a slow stream's lines wait for company

_GZIP = b"\x1f\x8b"
_NOT_JSON_LINES = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE, b"{\0", b"\0{"): (
        "it is in UTF-16 or UTF-32. Save it as UTF-8."
    ),
    (b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY"): (
        "it is compressed, but not with gzip. Unpack it first, or into a pipe."
    ),
    (b"PAR1\x15", b"Obj\x01"): "it is a Parquet or Avro file. Convert it to JSON Lines.",
}
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_USUAL_COLUMN = re.compile(rb"(?<![a-z])(id|title|headline|text|body|content|url|date)\b", re.I)
_COLUMN = re.compile(rb'"?(?! )[\w .:\x80-\xff-]{0,40}"?')
_JSON_START = (b"{", b'"{')
_BRACE = ord("{")


class InputError(FirstcopyError):
    """An input cannot be read to its end."""


class Line(Record, gc=False):
    """A line's ending is no part of its value, so that it cannot change a verdict."""

    ending: bytes = b"\n"


@dataclass(frozen=True, eq=False)
class Lines(Records):
    row = Line

    endings: list[bytes]

    def __iter__(self) -> Iterator[Line]:
        return map(Line, *self._columns)


class LineReader:
    """Iterate for batches of the lines of `path`, where `-` is stdin. Raises InputError.

    Blank lines and byte-order marks are skipped. A line longer than `max_size` is cut short as it
    is read, but stays longer than that, so that the decoder refuses it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        max_size: int = 8 * 2**20,
        stopping: threading.Event | None = None,
        block_bytes: int = BLOCK_BYTES,
    ) -> None:
        self.path = os.fspath(path)
        self.name = "stdin" if self.path == STANDARD_STREAM else click.format_filename(path)
        self.bytes_read = 0  # before unpacking
        self._longest = max_size + len(codecs.BOM_UTF8) + len(b"\r") + 1
        self._stopping = stopping or threading.Event()
        self._block_bytes = min(block_bytes, BLOCK_BYTES)

    def __iter__(self) -> Iterator[Lines]:
        try:
            yield from self._batches()
        except OSError as error:
            raise self._error(f"{error.strerror}.") from error
        except zlib.error as error:
            raise self._error(f"its gzip data is damaged ({error}).") from error

    def _error(self, cause: str) -> InputError:
        return InputError(f"cannot read {printable(self.name)}: {cause}")

    def _batches(self) -> Iterator[Lines]:
        number = 1
        for lines in self._split(self._content()):
            if number == 1 and lines:
                self._check_kind(lines)
            for start in range(0, len(lines), BATCH_EVENTS):
                if batch := self._records(lines[start : start + BATCH_EVENTS], number + start):
                    yield batch
            number += len(lines)

    def _check_kind(self, lines: list[bytes]) -> None:
        for starts, cause in _NOT_JSON_LINES.items():
            if lines[0].startswith(starts):
                raise self._error(cause)
        if self._is_table([line.removeprefix(codecs.BOM_UTF8) for line in lines[:10]]):
            raise self._error(f"it is CSV or TSV. {CONVERT_CSV}")

    def _is_table(self, lines: list[bytes]) -> bool:
        if any(line.lstrip().startswith(_JSON_START) for line in lines):
            return False
        if _TABLE_NAME.search(self.name):
            return any(line.strip() for line in lines)
        names = re.split(rb"[,;|\t]", lines[0].rstrip(b"\r"))
        return (
            len(names) > 1
            and all(map(_COLUMN.fullmatch, names))
            and _USUAL_COLUMN.search(lines[0]) is not None
        )

    def _records(self, lines: list[bytes], first_number: int) -> Lines:
        count, blank = len(lines), set()
        values: list[bytes | None] = [*lines]
        endings = [b"\n"] * count
        for place in places([line[-1:] != b"}" or line[0] != _BRACE for line in lines]):
            line = lines[place]
            values[place] = value = line.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")
            if line.endswith(b"\r"):
                endings[place] = b"\r\n"
            if not value.strip() and len(line) < self._longest:
                blank.add(place)
        numbers, absent = list(range(first_number, first_number + count)), [None] * count
        found = Lines(
            values, [self.name] * count, numbers, [*absent], [*absent], [*absent], endings
        )
        return found.take([at for at in range(count) if at not in blank]) if blank else found

    def _split(self, blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
        unfinished = bytearray()
        for block in blocks:
            # Like `split`, which would look at every byte on its way to a newline.
            lines = [line[:-1] for line in io.BytesIO(block + b"\n")]
            unfinished += lines[0][: self._longest - len(unfinished)]
            if len(lines) > 1:
                lines[0] = bytes(unfinished)
                unfinished = bytearray(lines.pop()[: self._longest])
                yield lines
        yield [bytes(unfinished)]

    def _content(self) -> Iterator[bytes]:
        blocks = self._blocks()
        start = next(blocks, b"")
        if len(start) < len(_GZIP):
            start += next(blocks, b"")
        blocks = chain([start], blocks)
        return self._unpack(blocks) if start.startswith(_GZIP) else blocks

    def _unpack(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        # The gzip module works in steps of a few kilobytes, and waits for the GIL after each.
        member = None
        for block in blocks:
            while block := block if member else block.lstrip(b"\0"):  # members may be padded
                member = member or zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
                yield member.decompress(block, self._block_bytes)
                block = member.unused_data if member.eof else member.unconsumed_tail
                if member.eof:
                    member = None
        if member:
            raise self._error("its gzip data is cut short. Copy or download it again.")

    def _blocks(self) -> Iterator[bytes]:
        is_stdin = self.path == STANDARD_STREAM
        with open(0 if is_stdin else self.path, "rb", buffering=0, closefd=not is_stdin) as file:
            # Unlike `select`, `poll` takes any descriptor. A regular file is always ready.
            readiness = select.poll()
            readiness.register(file, select.POLLIN)
            ended = False
            while not ended and not self._stopping.is_set():
                block, deadline = [], time.monotonic() + LINGER_SECONDS
                room = self._block_bytes
                while room and (left := deadline - time.monotonic()) > 0:
                    if not readiness.poll(left * 1000):
                        break
                    block.append(file.read(room))
                    room -= len(block[-1])
                    if ended := not block[-1]:
                        break
                if room < self._block_bytes:
                    self.bytes_read += self._block_bytes - room
                    yield b"".join(block)
