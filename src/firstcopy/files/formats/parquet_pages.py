"""How much memory a row group of Parquet takes to read, from the headers of its pages.

The file's own summary does not tell, and pyarrow does not give the headers. A value that is
repeated is stored once, and a page is decompressed whole, however large it is.
"""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

# From parquet.thrift: the fields of a page's header, and of the header of each kind of page.
_SIZE, _STORED_SIZE, _DATA, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8
_COUNT, _ENCODINGS = 1, {_DATA: 2, _DICTIONARY: 2, _DATA_V2: 4}
_SHARED_PREFIXES = 7  # the encoding DELTA_BYTE_ARRAY
_BOOLEANS, _INTEGERS, _BINARY, _STRUCT = (1, 2), (4, 5, 6), 8, 12  # Thrift's types

_CODECS = {"SNAPPY": "snappy", "GZIP": "gzip", "BROTLI": "brotli", "ZSTD": "zstd"}
_NUMBER_BYTES = 8
_SMALL_PAGE = 2**12


class _PageHeader(NamedTuple):
    start: int  # after its header
    stored_size: int
    size: int
    values: int
    is_dictionary: bool
    encoding: int


class RowGroupSizes:
    """Raises OSError if a header is damaged."""

    def __init__(self, file: BinaryIO, group: pq.RowGroupMetaData) -> None:
        self._file, self._rows = file, max(group.num_rows, 1)
        chunks = map(group.column, range(group.num_columns))
        self._chunks = [(chunk, list(_pages(file, chunk))) for chunk in chunks]

    def held_bytes(self) -> int:
        """What pyarrow holds, however few rows it is asked for."""
        return sum(
            max(page.stored_size for page in pages)
            + max(page.size for page in pages) * (chunk.compression != "UNCOMPRESSED")
            + sum(page.size for page in pages if page.is_dictionary)
            for chunk, pages in self._chunks
            if pages
        )

    def row_bytes(self) -> int:
        """The size of a row in the stretch of the group that has the largest ones."""
        return 1 + sum(
            max((self._value_bytes(chunk, page) for page in pages), default=_NUMBER_BYTES)
            * chunk.num_values
            // self._rows
            for chunk, pages in self._chunks
        )

    def _value_bytes(self, chunk: pq.ColumnChunkMetaData, page: _PageHeader) -> int:
        if page.is_dictionary:
            return self._longest_entry(chunk.compression, page)
        return page.size if page.encoding == _SHARED_PREFIXES else page.size // max(page.values, 1)

    def _longest_entry(self, compression: str, page: _PageHeader) -> int:
        if page.size <= _SMALL_PAGE or compression not in (*_CODECS, "UNCOMPRESSED"):
            return page.size
        self._file.seek(page.start)
        entries = self._file.read(page.stored_size)
        if compression in _CODECS:
            entries = pa.decompress(entries, page.size, _CODECS[compression], asbytes=True)
        at = longest = 0
        while at < len(entries):
            size = int.from_bytes(entries[at : at + 4], "little")
            at, longest = at + 4 + size, max(longest, size)
        return longest


def _pages(file: BinaryIO, chunk: pq.ColumnChunkMetaData) -> Iterator[_PageHeader]:
    """Of a column of strings or bytes. Any other has none that matter."""
    left = chunk.num_values if chunk.physical_type == "BYTE_ARRAY" else 0
    at = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
    while left > 0:
        file.seek(at)
        try:
            header = _struct(file)
            [kind] = header.keys() & _ENCODINGS
            count, encoding = header[kind][_COUNT], header[kind][_ENCODINGS[kind]]
            sizes = header[_STORED_SIZE], header[_SIZE]
            page = _PageHeader(file.tell(), *sizes, count, kind == _DICTIONARY, encoding)
            if min(page) < 0:
                raise ValueError
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            raise OSError(f"no page starts at byte {at:,}") from None
        yield page
        at, left = page.start + page.stored_size, left - count * (not page.is_dictionary)


def _struct(file: BinaryIO) -> dict[int, Any]:
    """Its integers and structs, by field: all that a header needs of Thrift's compact protocol."""
    fields: dict[int, Any] = {}
    number = 0
    while start := file.read(1)[0]:
        step, kind = divmod(start, 16)
        number = number + step if step else _integer(file)
        if kind in _INTEGERS:
            fields[number] = _integer(file)
        elif kind == _STRUCT:
            fields[number] = _struct(file)
        elif kind == _BINARY:
            file.seek(_unsigned(file), os.SEEK_CUR)
        elif kind not in _BOOLEANS:
            raise ValueError(kind)
    return fields


def _integer(file: BinaryIO) -> int:
    zigzag = _unsigned(file)
    return (zigzag >> 1) ^ -(zigzag & 1)


def _unsigned(file: BinaryIO) -> int:
    byte = file.read(1)[0]
    return byte if byte < 128 else (byte - 128) + (_unsigned(file) << 7)
