"""One file or stream, in whatever format its first bytes and its name show."""

import codecs
import re
import select
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import click
import msgspec

from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Records
from firstcopy.events.model import Record
from firstcopy.files.formats.array import is_array, read_array
from firstcopy.files.formats.compression import MAGIC_BYTES, compression_of
from firstcopy.files.formats.csv import names_a_field, read_csv
from firstcopy.files.formats.lines import read_lines, with_keys
from firstcopy.files.formats.reading import Broken, Keys, Layout, Opened, Reading
from firstcopy.settings.files import lack_of_pyarrow, named_format
from firstcopy.terminal import printable

STANDARD_STREAM = "-"
LINGER_SECONDS = 0.1  # how long a slow stream's lines wait for company
TELLING_BYTES = 2**14
DOCUMENT = Layout(("id", "text"))

_PARQUET = b"PAR1"
_TABLE_START = re.compile(rb'PAR1\x15|[\s\[]*\{\s*"')
_NOT_READ = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE, b"{\0", b"\0{"): (
        "it is in UTF-16 or UTF-32. Save it as UTF-8."
    ),
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): (
        "it is a zip file or a workbook. Unpack it, or save the sheet as CSV."
    ),
    (b"\x04\x22\x4d\x18", b"\xff\x06\0\0sNaPpY", b"7z\xbc\xaf"): (
        "its compression is not gzip, zstd, xz or bzip2. Decompress it first, or into a pipe."
    ),
    (b"Obj\x01", b"ARROW1\0"): "it is an Avro or Arrow file. Convert it to Parquet.",
}
_COLUMN = re.compile(rb'"?(?! )[\w .:\x80-\xff-]{0,40}"?')


class InputError(FirstcopyError):
    """An input cannot be read to its end."""


def name_of(path: str) -> str:
    """As sources spell it."""
    return "stdin" if path == STANDARD_STREAM else click.format_filename(path)


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except (Broken, OSError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        raise InputError(printable(f"cannot read {name_of(path)}: {cause}")) from error


class InputFile:
    """Iterate for batches of the records of `path`, where `-` is stdin. Raises InputError."""

    def __init__(
        self, path: str, reading: Reading, keys: Keys | None = None, is_document: bool = False
    ) -> None:
        self.path, self.name, self.is_document = path, name_of(path), is_document
        self.bytes_read = 0  # before decompression
        self._reading, self._keys = reading, keys or {}
        self._layout = DOCUMENT if is_document else None

    @property
    def is_stream(self) -> bool:
        return self.path == STANDARD_STREAM or not Path(self.path).is_file()

    def __iter__(self) -> Iterator[Records]:
        with explained(self.path):
            self._layout, batches = self._open()
            yield from batches

    def layout(self) -> Layout:
        """A stream's is known only once its reading has begun."""
        if self._layout is None and not self.is_stream:
            with explained(self.path):
                self._layout = self._glance()._open().layout
        return self._layout or Layout()

    def starts_as_table(self) -> bool:
        """As JSON or Parquet, for a file whose name says nothing."""
        with explained(self.path):
            start, _ = _with_start(self._glance()._content(), _shows_format)
        return _TABLE_START.match(start.removeprefix(codecs.BOM_UTF8)) is not None

    def _glance(self) -> "InputFile":
        return InputFile(self.path, replace(self._reading, block_bytes=TELLING_BYTES), self._keys)

    def document(self) -> Record:
        """All of the file as one event. What is not UTF-8, or too large, the decoder refuses."""
        content = b""
        with explained(self.path):
            for block in self._content():
                content += block
                if len(content) > self._reading.max_size:
                    return Record(content, self.name, 1)
        try:
            event = {"id": self.name, "text": content.decode("utf-8-sig")}
        except UnicodeDecodeError:
            return Record(content, self.name, 1)
        return Record(msgspec.json.encode(event), self.name, 1)

    def _open(self) -> Opened:
        name, reading, keys = self.name, self._reading, self._keys
        start, blocks = _with_start(self._content(), _shows_format)
        for starts, cause in _NOT_READ.items():
            if start.startswith(starts):
                raise Broken(cause)
        start, named = start.removeprefix(codecs.BOM_UTF8), named_format(name).format
        if start.startswith(_PARQUET + b"\x15") or (named == "parquet" and start[:1] != b"{"):
            return self._open_parquet()
        if _is_csv(start, named, [*reading.fields, *reading.labels]):
            self._refuse_as_text("CSV or TSV")
            return read_csv(blocks, name, reading, keys, named)
        if reading.as_text:
            return Opened(Layout(), read_lines(blocks, name, reading.max_size))
        if array := is_array(start):
            batches = read_array(blocks, name, reading)
        else:
            batches = read_lines(blocks, name, reading.max_size)
        return Opened(Layout(is_array=array), (with_keys(batch, keys) for batch in batches))

    def _open_parquet(self) -> Opened:
        self._refuse_as_text("Parquet")
        if self.is_stream:
            raise Broken("Parquet is read from its end, so it cannot be piped. Name the file.")
        with Path(self.path).open("rb") as file:
            if not _PARQUET.startswith(file.read(len(_PARQUET))):
                raise Broken(
                    "it does not start as Parquet does. If it is compressed, decompress it."
                )
        if lack := lack_of_pyarrow():
            raise Broken(lack)
        from firstcopy.files.formats.parquet import read_parquet

        size, self.bytes_read = Path(self.path).stat().st_size, 0

        def advance(share: float) -> None:
            self.bytes_read = int(share * size)

        return read_parquet(self.path, self.name, self._reading, self._keys, advance)

    def _refuse_as_text(self, kind: str) -> None:
        if self._reading.as_text:
            raise Broken(f"it is {kind}, not lines of text. Leave --format unset.")

    def _content(self) -> Iterator[bytes]:
        start, blocks = _with_start(self._blocks(), lambda s: len(s) >= MAGIC_BYTES or b"\n" in s)
        compression = compression_of(start)
        return compression.decompress(blocks, self._reading.block_bytes) if compression else blocks

    def _blocks(self) -> Iterator[bytes]:
        is_stdin, block_bytes = self.path == STANDARD_STREAM, self._reading.block_bytes
        self.bytes_read = 0
        with open(0 if is_stdin else self.path, "rb", buffering=0, closefd=not is_stdin) as file:
            # Unlike `select`, `poll` takes any descriptor. A regular file is always ready.
            readiness = select.poll()
            readiness.register(file, select.POLLIN)
            ended = False
            while not ended and not self._reading.stopping.is_set():
                block, deadline = [], time.monotonic() + LINGER_SECONDS
                room = block_bytes
                while room and (left := deadline - time.monotonic()) > 0:
                    if not readiness.poll(left * 1000):
                        break
                    block.append(file.read(room))
                    room -= len(block[-1])
                    if ended := not block[-1]:
                        break
                if room < block_bytes:
                    self.bytes_read += block_bytes - room
                    yield b"".join(block)


def _with_start(
    blocks: Iterator[bytes], is_enough: Callable[[bytes], bool]
) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, and all the blocks."""
    start = b""
    for block in blocks:
        if is_enough(start := start + block):
            break
    return start[:TELLING_BYTES], chain(iter([start]), blocks)


def _shows_format(start: bytes) -> bool:
    return len(start) >= TELLING_BYTES or b"\n" in start.lstrip()


def _is_csv(start: bytes, named: str, fields: Sequence[str]) -> bool:
    """By the file's name, or else by a first line that names one of the fields among others."""
    lines = start.lstrip().splitlines()[:10] or [b""]
    if named in ("csv", "tsv"):
        return not lines[0].startswith(b"{")
    names = re.split(rb"[,;|\t]", lines[0])
    columns = [name.decode(errors="replace") for name in names]
    words = re.findall(r"[^\W_]+", " ".join(columns))  # `Article Text` may be meant for `text`
    return (
        len(names) > 1
        and all(map(_COLUMN.fullmatch, names))
        and names_a_field([*columns, *words], fields)
        and not any(line.lstrip().startswith((b"{", b'"{')) for line in lines)
    )
