"""One file or stream, in whatever format its first bytes and its name show."""

import codecs
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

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
from firstcopy.files.places.base import STANDARD_STREAM, Place
from firstcopy.settings.files import lack_of_pyarrow, named_format
from firstcopy.terminal import printable

TELLING_BYTES = 2**14
DOCUMENT = Layout(("id", "text"))

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
_TABLE_START = re.compile(rb'PAR1\x15|ARROW1\0|\xff{4}|[\s\[]*\{\s*"')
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
    (b"Obj\x01", b"FEA1\0"): "it is an Avro or Feather version 1 file. Convert it to Parquet.",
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
    """Iterate for batches of its records. Raises InputError."""

    def __init__(
        self, place: Place, reading: Reading, keys: Keys | None = None, is_document: bool = False
    ) -> None:
        self.place, self.path, self.name = place, place.path, name_of(place.path)
        self.is_document = is_document
        self.bytes_read = 0  # before decompression
        self._first_bytes = b""  # likewise
        self._reading, self._keys = reading, keys or {}
        self._layout = DOCUMENT if is_document else None

    @property
    def is_stream(self) -> bool:
        with explained(self.path):
            return self.path == STANDARD_STREAM or self.place.size() is None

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
        """As JSON, Parquet or Arrow, for a file whose name says nothing."""
        with explained(self.path):
            start, _ = _with_start(self._glance()._content(), _shows_format)
        return _TABLE_START.match(start.removeprefix(codecs.BOM_UTF8)) is not None

    def without_keys(self) -> "InputFile":
        """As it is, without the columns that its folders' names stand for."""
        return InputFile(self.place, self._reading) if self._keys else self

    def _glance(self) -> "InputFile":
        """It works after the reading has been stopped, too."""
        reading = replace(self._reading, block_bytes=TELLING_BYTES, stopping=threading.Event())
        return InputFile(self.place, reading, self._keys)

    def content(self) -> Iterator[bytes]:
        """Its bytes, decompressed."""
        with explained(self.path):
            yield from self._content()

    def document(self) -> Record:
        """All of the file as one event. What is not UTF-8, or too large, the decoder refuses."""
        content = b""
        for block in self.content():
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
        if start.startswith(_ARROW_STREAM):
            self._require_pyarrow("Arrow")
            from firstcopy.files.formats.ipc import read_ipc_stream

            return read_ipc_stream(blocks, name, reading, keys)
        if start.startswith(_ARROW_FILE + b"\0") or (
            named.startswith("arrow") and start[:1] != b"{"
        ):
            return self._open_arrow_file()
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
        advance = self._begin_at_end("Parquet", _PARQUET)
        from firstcopy.files.formats.parquet import read_parquet

        return read_parquet(self.place, self.name, self._reading, self._keys, advance)

    def _open_arrow_file(self) -> Opened:
        advance = self._begin_at_end("an Arrow file", _ARROW_FILE)
        from firstcopy.files.formats.ipc import read_ipc_file

        return read_ipc_file(self.place, self.name, self._reading, self._keys, advance)

    def _begin_at_end(self, kind: str, magic: bytes) -> Callable[[float], None]:
        """For a format that is read from its end. Gives a function to tell the share read."""
        self._require_pyarrow(kind)
        if self.is_stream:
            raise Broken(f"{kind} is read from its end, so it cannot be piped. Name the file.")
        if not magic.startswith(self._first_bytes[: len(magic)]):
            raise Broken(f"it does not start as {kind} does. If it is compressed, decompress it.")
        size, self.bytes_read = self.place.size() or 0, 0

        def advance(share: float) -> None:
            self.bytes_read = int(share * size)

        return advance

    def _require_pyarrow(self, kind: str) -> None:
        self._refuse_as_text(kind)
        if lack := lack_of_pyarrow(kind):
            raise Broken(lack)

    def _refuse_as_text(self, kind: str) -> None:
        if self._reading.as_text:
            raise Broken(f"it is {kind}, not lines of text. Leave --format unset.")

    def _content(self) -> Iterator[bytes]:
        start, blocks = _with_start(self._blocks(), lambda s: len(s) >= MAGIC_BYTES or b"\n" in s)
        self._first_bytes, compression = start[:MAGIC_BYTES], compression_of(start)
        return compression.decompress(blocks, self._reading.block_bytes) if compression else blocks

    def _blocks(self) -> Iterator[bytes]:
        self.bytes_read = 0
        for block in self.place.blocks(self._reading.block_bytes, self._reading.stopping):
            self.bytes_read += len(block)
            yield block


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
