"""The rows of a table as records. The decoder takes their fields straight from the columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import msgspec

from firstcopy.events.batches import BATCH_BYTES, batches
from firstcopy.events.columnar import Faults, Records, indexes_of
from firstcopy.events.model import Unreadable
from firstcopy.kernels.compiling import Uint64s
from firstcopy.kernels.strings import ByteStrings, Strings

_encode = msgspec.json.Encoder(enc_hook=lambda cell: getattr(cell, "written", None)).encode
_pack = msgspec.msgpack.Encoder(enc_hook=str).encode


class UnreadableCell(Unreadable):
    """It makes a dead letter only if a setting reads it. In JSON, it is `written`."""

    def __init__(self, cause: str, written: object) -> None:
        super().__init__(cause)
        self.written = written


class Cells(Sequence[bytes]):
    """As a sequence, it is each row in JSON, which is made only when it is asked for."""

    def __init__(self, names: Sequence[str], sizes: list[int]) -> None:
        self.names, self.sizes = names, sizes
        self._columns: dict[str, list[Any]] = {}

    def _read(self, name: str) -> list[Any]:
        """A column in JSON's types, with an Unreadable for a value that has none."""
        raise NotImplementedError

    def take(self, at: Sequence[int]) -> "Cells":
        return _Chosen(self, at)

    def contents(self) -> list[bytes]:
        """Something that differs between rows that differ in any column."""
        rows = zip(*map(self.column, self.names), strict=True)
        try:
            return list(map(_pack, rows)) or [b""] * len(self)
        except OverflowError:  # a number of more than 64 bits
            return list(self)

    def column(self, name: str) -> list[Any]:
        if name not in self._columns:
            self._columns[name] = self._read(name) if name in self.names else [None] * len(self)
        return self._columns[name]

    def pick(self, names: Sequence[str], faults: Faults) -> list[Sequence[Any]]:
        """As a format's picker."""
        columns = [self._strings(name) or self.column(name).copy() for name in names]
        lists = [column for column in columns if isinstance(column, list)]
        for column in lists:
            if any(issubclass(kind, Unreadable) for kind in set(map(type, column))):
                for index in indexes_of(isinstance(cell, Unreadable) for cell in column):
                    faults.setdefault(index, str(column[index]))
        for index in faults:
            for column in lists:
                column[index] = None
        absent = dict.fromkeys(faults)
        return [one.with_items(absent) if isinstance(one, Strings) else one for one in columns]

    def _strings(self, name: str) -> Strings[str | None] | None:
        """A column as a buffer, if it can be had so."""
        return None if name in self.names else Strings.absent(len(self))

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return self.take(range(len(self))[at])
        return _encode({name: self.column(name)[at] for name in self.names})


class _Chosen(Cells):
    def __init__(self, whole: Cells, at: Sequence[int]) -> None:
        super().__init__(whole.names, [whole.sizes[index] for index in at])
        self._whole, self._at = whole, at

    def _read(self, name: str) -> list[Any]:
        return list(map(self._whole.column(name).__getitem__, self._at))


@dataclass(frozen=True, eq=False)
class Rows(Records):
    values: Cells

    @cached_property
    def sizes(self) -> list[int]:
        return self.values.sizes

    def content_hashes(self) -> Uint64s:
        return ByteStrings.of(self.values.contents()).hashes()

    def in_batches(self, most_bytes: int = BATCH_BYTES) -> Iterator[Self]:
        if sum(self.sizes) <= most_bytes:
            yield self
            return
        for batch in batches(range(len(self)), self.sizes.__getitem__, most_bytes):
            yield self[batch[0] : batch[-1] + 1]
