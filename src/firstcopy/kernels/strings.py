"""A column of strings as one buffer with offsets, which kernels can read.

To Python it is a sequence, whose objects are made only when they are asked for.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar, overload

import numpy as np
from msgspec import msgpack
from xxhash import xxh3_64_intdigest

from firstcopy.kernels import messagepack
from firstcopy.kernels.compiling import Bytes, Int64s, Uint64s, brief_kernel, kernel, routine
from firstcopy.kernels.intrinsics import copy_bytes
from firstcopy.kernels.messagepack import BINARY, LONGEST_HEAD, TEXT

START, END = range(2)  # the columns of a table of spans
ABSENT = -1  # as both, for None

Item = TypeVar("Item", covariant=True)

_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder().decode


class Spans(Sequence[Item]):
    """Item i is `data[spans[i, START] : spans[i, END]]`. It never changes."""

    __slots__ = ("_items", "data", "spans")
    _kind: ClassVar[int]

    def __init__(self, data: Bytes, spans: Int64s, items: list[Item] | None = None) -> None:
        data.setflags(write=False)  # as bytes are, or each kernel would be compiled twice
        self.data, self.spans, self._items = data, spans, items

    @classmethod
    def of(cls, items: Sequence[Item]) -> Self:
        if isinstance(items, cls):
            return items
        listed = list(items)
        try:
            packed = _encode(listed)
        except UnicodeEncodeError:  # half an emoji
            texts: list[Any] = listed
            packed = _encode([text and text.encode(errors="surrogatepass") for text in texts])
        data = np.frombuffer(packed, np.uint8)
        return cls(data, _spans_in(data), listed)

    @classmethod
    def absent(cls, count: int) -> Self:
        return cls(np.empty(0, np.uint8), np.full((count, 2), ABSENT))

    @property
    def sizes(self) -> Int64s:
        """In bytes."""
        return self.spans[:, END] - self.spans[:, START]

    @property
    def total_size(self) -> int:
        return total_size(self.spans)

    def take(self, indexes: Sequence[int] | Int64s) -> Self:
        return type(self)(self.data, self.spans.take(np.asarray(indexes, np.int64), axis=0))

    def with_items(self, items: Mapping[int, Item]) -> Self:
        """A copy, with other items at these indexes."""
        if not items:
            return self
        new, spans = self.of(list(items.values())), self.spans.copy()
        spans[list(items)] = np.where(new.spans == ABSENT, ABSENT, new.spans + len(self.data))
        return type(self)(np.concatenate([self.data, new.data]), spans)

    def without_empty(self) -> "Spans[Item | None]":
        """With None in place of each empty item."""
        empty = self.spans[:, START] == self.spans[:, END]
        return type(self)(self.data, np.where(empty[:, None], ABSENT, self.spans))

    def joined(self, ending: bytes = b"") -> Bytes:
        """The items end to end, each followed by the ending."""
        return _gather(self.data, self.spans, np.frombuffer(ending, np.uint8))

    def hashes(self) -> Uint64s:
        """XXH3 of each item's bytes. None counts as empty."""
        each = map(self.data.data.__getitem__, map(slice, *self.spans.T.tolist()))
        return np.fromiter(map(xxh3_64_intdigest, each), np.uint64, len(self.spans))

    def tolist(self) -> list[Item]:
        """The same list each time, so do not change it."""
        if self._items is None:
            self._items = _decode(_as_list(self.data, self.spans, self._kind).data)
        return self._items

    def __len__(self) -> int:
        return len(self.spans)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.tolist())

    @overload
    def __getitem__(self, at: int) -> Item: ...
    @overload
    def __getitem__(self, at: slice) -> Self: ...
    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return type(self)(self.data, np.ascontiguousarray(self.spans[at]))
        if self._items is not None:
            return self._items[at]
        start, end = self.spans[at].tolist()
        if start == ABSENT:
            return None
        item = self.data[start:end].tobytes()
        return item.decode(errors="surrogatepass") if self._kind == TEXT else item

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.tolist() == list(other)

    def __repr__(self) -> str:
        return repr(self.tolist())


class ByteStrings(Spans[Item]):
    __slots__, _kind = (), BINARY


class Strings(Spans[Item]):
    """Their bytes must be valid UTF-8."""

    __slots__, _kind = (), TEXT


@brief_kernel
def total_size(spans: Int64s) -> int:
    total = 0
    for item in range(len(spans)):
        total += spans[item, END] - spans[item, START]
    return total


@routine
def index_of(data: Bytes, start: int, end: int, known: Bytes, spans: Int64s) -> int:
    """Which of the known strings these bytes are, or else ABSENT."""
    for item in range(len(spans)):
        if spans[item, END] - spans[item, START] == end - start:
            at, shift = start, spans[item, START] - start
            while at < end and data[at] == known[at + shift]:
                at += 1
            if at == end:
                return item
    return ABSENT


@routine
def write_item(out: Bytes, at: int, kind: int, data: Bytes, start: int, end: int) -> int:
    """In MessagePack. Gives where it ends."""
    if start == ABSENT:
        out[at] = messagepack.NIL_BYTE
        return at + 1
    at = messagepack.write_head(out, at, kind, end - start)
    copy_bytes(data, start, out, at, end - start)
    return at + end - start


# Lists come and go through MessagePack, since msgspec makes and reads them in one call.


@brief_kernel
def _spans_in(packed: Bytes) -> Int64s:
    _, count, at = messagepack.read_head(packed, 0, len(packed))
    spans = np.empty((count, 2), np.int64)
    for item in range(count):
        kind, size, at = messagepack.read_head(packed, at, len(packed))
        start = ABSENT if kind == messagepack.NIL else at
        spans[item, START], spans[item, END], at = start, start + size, at + size
    return spans


@brief_kernel
def _as_list(data: Bytes, spans: Int64s, kind: int) -> Bytes:
    out = np.empty(total_size(spans) + LONGEST_HEAD * (len(spans) + 1), np.uint8)
    at = messagepack.write_list_head(out, len(spans))
    for item in range(len(spans)):
        at = write_item(out, at, kind, data, spans[item, START], spans[item, END])
    return out[:at]


@kernel
def _gather(data: Bytes, spans: Int64s, ending: Bytes) -> Bytes:
    out, at = np.empty(total_size(spans) + len(ending) * len(spans), np.uint8), 0
    for item in range(len(spans)):
        size = spans[item, END] - spans[item, START]
        copy_bytes(data, max(spans[item, START], 0), out, at, size)
        copy_bytes(ending, 0, out, at + size, len(ending))
        at += size + len(ending)
    return out
