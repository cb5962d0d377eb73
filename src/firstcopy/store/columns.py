"""Many entries, field by field, and the keys under which they are found."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from firstcopy.kernels.compiling import Int64s, Uint16s, Uint32s, Uint64s, brief_kernel
from firstcopy.signing.bands import Banding, band_keys
from firstcopy.store.entry import Entry

# The columns of a table of keys. The bands follow.
EXACT, ID, SCOPED_ID, FIRST_BAND = range(4)
NO_KEY = 0

FAR_TIME = 2**60  # a record may be stamped with any 64-bit number, and gaps must not overflow

Item = TypeVar("Item", bound=np.generic)


class Columns(NamedTuple):
    scopes: list[str]
    times: Int64s
    digests: Uint64s  # two halves for each entry
    figures: Uint64s
    outlines: Uint16s
    outline_bounds: Int64s
    shingles: Uint32s
    bounds: Int64s

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Columns":
        return cls(
            [entry.scope for entry in entries],
            as_times([entry.time for entry in entries]),
            _digests_of(entries),
            np.array([entry.figures for entry in entries], np.uint64),
            *joined([entry.outline for entry in entries], np.uint16),
            *joined([entry.shingles for entry in entries], np.uint32),
        )

    def followed_by(self, more: "Columns") -> "Columns":
        return Columns(
            self.scopes + more.scopes,
            np.concatenate([self.times, more.times]),
            np.concatenate([self.digests, more.digests]),
            np.concatenate([self.figures, more.figures]),
            np.concatenate([self.outlines, more.outlines]),
            np.concatenate([self.outline_bounds[:-1], more.outline_bounds + len(self.outlines)]),
            np.concatenate([self.shingles, more.shingles]),
            np.concatenate([self.bounds[:-1], more.bounds + len(self.shingles)]),
        )


def as_times(milliseconds: list[int]) -> Int64s:
    return np.array(milliseconds, np.int64).clip(-FAR_TIME, FAR_TIME)


def joined(parts: Sequence[bytes], kind: type[Item]) -> tuple[NDArray[Item], Int64s]:
    """The parts as one array, and the bounds between them."""
    ends = np.fromiter(accumulate(map(len, parts), initial=0), np.int64, len(parts) + 1)
    return np.frombuffer(bytearray().join(parts), kind), ends // np.dtype(kind).itemsize


def _digests_of(entries: Sequence[Entry]) -> Uint64s:
    digests = bytearray().join([entry.digest for entry in entries])
    return np.frombuffer(digests, np.uint64).reshape(-1, 2)


def keys_of(columns: Columns, ids: Sequence[str | None], banding: Banding) -> Uint64s:
    """A row of keys for each entry. Scopes share none but `ID`, which a tombstone may need."""
    salts = {scope: xxh3_64_intdigest(scope.encode()) for scope in set(columns.scopes)}
    return _keys(
        np.fromiter(map(salts.get, columns.scopes), np.uint64, len(ids)),
        np.uint64(xxh3_64_intdigest(b"")),
        np.array([NO_KEY if id is None else xxh3_64_intdigest(id.encode()) for id in ids], "u8"),
        columns.digests,
        band_keys(columns.shingles, columns.bounds, banding),
        columns.bounds,
    )


@brief_kernel
def _keys(
    salts: Uint64s, unscoped: np.uint64, ids: Uint64s, digests: Uint64s, bands: Uint64s,
    bounds: Int64s,
) -> Uint64s:  # fmt: skip
    keys = np.zeros((len(ids), FIRST_BAND + bands.shape[1]), np.uint64)
    for entry, salt in enumerate(salts):
        keys[entry, ID] = ids[entry]
        if ids[entry] and salt != unscoped:
            keys[entry, SCOPED_ID] = ids[entry] + salt
        if bounds[entry] < bounds[entry + 1]:
            keys[entry, EXACT] = digests[entry, 0] ^ salt
            for band in range(bands.shape[1]):
                keys[entry, FIRST_BAND + band] = bands[entry, band] ^ salt
    return keys
