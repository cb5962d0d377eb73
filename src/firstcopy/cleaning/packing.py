"""Events and verdicts as rows of bytes, in which they wait on disk for their turn."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from msgspec import msgpack, structs

from firstcopy.events.columnar import Events, Records
from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Int64s, Uint64s
from firstcopy.kernels.strings import ByteStrings, Strings
from firstcopy.matching.verdict import Verdict, Verdicts

_TEXTS = ("title", "text")  # they stay in UTF-8 all the way
_EVENT = structs.fields(Event)[1:]  # after its record
_VERDICT = structs.fields(Verdict)[2:]  # after the outcome and the reason, which are one code

_encode = msgpack.Encoder().encode


class _Codec:
    def __init__(self, *types: Any) -> None:
        row: Any = tuple[types]  # type: ignore[valid-type]
        self._decode = msgpack.Decoder(list[row]).decode

    def pack(self, *columns: Sequence[Any]) -> ByteStrings[bytes]:
        return ByteStrings.of(list(map(_encode, zip(*columns, strict=True))))

    def unpack(self, rows: ByteStrings[bytes]) -> list[list[Any]]:
        packed = b"".join([b"\xdd", len(rows).to_bytes(4), rows.joined().data])  # as an array
        return list(map(list, zip(*self._decode(packed), strict=True)))


_EVENTS = _Codec(int, int, str, int, *(bytes if f.name in _TEXTS else f.type for f in _EVENT))
_VERDICTS = _Codec(int, int, *(field.type for field in _VERDICT))


@dataclass(frozen=True, eq=False)
class _Hashed(Records):
    """Each value is only the hash of the real one, which is all that a verdict needs of it."""

    def content_hashes(self) -> Uint64s:
        return self.buffer.joined().view(np.uint64)


def pack_events(events: Events, numbers: Sequence[int]) -> ByteStrings[bytes]:
    """Each with its number in the input."""
    records, *columns = _columns_of(events)
    for at, field in enumerate(_EVENT):
        if field.name in _TEXTS:
            texts = Strings.of(columns[at])
            columns[at] = ByteStrings(texts.data, texts.spans)
    hashes = records.content_hashes().tolist()
    return _EVENTS.pack(numbers, hashes, records.partitions, records.offsets, *columns)


def unpack_events(rows: ByteStrings[bytes]) -> tuple[Events, Int64s]:
    numbers, hashes, partitions, offsets, *given = _EVENTS.unpack(rows)
    columns: list[Any] = given
    for at, field in enumerate(_EVENT):
        if field.name in _TEXTS:
            texts = ByteStrings.of(columns[at])
            columns[at] = Strings(texts.data, texts.spans)
    values, absent = np.array(hashes, np.uint64).view("V8").tolist(), [None] * len(rows)
    records = _Hashed(values, partitions, offsets, [*absent], [*absent], [*absent])
    return Events(records, *columns), np.array(numbers, np.int64)


def pack_verdicts(verdicts: Verdicts, records: Records) -> ByteStrings[bytes]:
    """Each with the hash of its record."""
    codes, *columns = _columns_of(verdicts)
    return _VERDICTS.pack(records.content_hashes().tolist(), codes.tolist(), *columns)


def unpack_verdicts(rows: ByteStrings[bytes]) -> tuple[Verdicts, Uint64s]:
    hashes, codes, *columns = _VERDICTS.unpack(rows)
    return Verdicts(np.array(codes, np.int64), *columns), np.array(hashes, np.uint64)


def _columns_of(batch: Events | Verdicts) -> list[Any]:
    return [getattr(batch, field.name) for field in fields(batch)]
