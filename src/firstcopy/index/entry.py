"""What is remembered of a kept event, and the keys under which it is found."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, msgpack
from xxhash import xxh3_64_intdigest

from firstcopy.compiled import Int64s, Uint32s, Uint64s
from firstcopy.signing.bands import Banding, band_keys

# The columns of a table of keys. The bands follow.
EXACT, ID, SCOPED_ID, FIRST_BAND = range(4)
NO_KEY = 0


class Entry(Struct, array_like=True, gc=False):
    """Holds hashes of the text, never the text. Its field order is part of the stored format."""

    time: int
    scope: str
    id: str | None
    source: str
    content: int  # hash of the record's bytes
    digest: bytes  # 128-bit hash of the tokens
    figures: int  # hash of the numbers in the text
    outline: bytes  # for the boilerplate rule
    shingles: bytes  # distinct 32-bit hashes


FORGOTTEN = Entry(0, "", None, "", 0, bytes(16), 0, b"", b"")  # what a stale posting leads to

encode_entry = msgpack.Encoder().encode
decode_entry = msgpack.Decoder(Entry).decode


def shingles_of(entries: Sequence[Entry]) -> tuple[Uint32s, Int64s]:
    """All the entries' shingles in one array, and the bounds between them."""
    parts = [entry.shingles for entry in entries]
    bounds = np.zeros(len(parts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)) // 4, out=bounds[1:])
    return np.frombuffer(bytearray().join(parts), np.uint32), bounds


def keys_of(
    entries: Sequence[Entry], shingles: Uint32s, bounds: Int64s, banding: Banding
) -> Uint64s:
    """A row of keys for each entry. Scopes share none but `ID`, which a tombstone may need."""
    salts = {scope: xxh3_64_intdigest(scope.encode()) for scope in {e.scope for e in entries}}
    salt = np.array([salts[entry.scope] for entry in entries], np.uint64)
    has_text = bounds[1:] > bounds[:-1]

    keys = np.empty((len(entries), FIRST_BAND + banding.bands), np.uint64)
    keys[:, EXACT] = np.frombuffer(b"".join([entry.digest for entry in entries]), np.uint64)[::2]
    keys[:, FIRST_BAND:] = band_keys(shingles, bounds, banding)
    keys ^= salt[:, None]
    keys[~has_text] = NO_KEY

    keys[:, ID] = [NO_KEY if e.id is None else xxh3_64_intdigest(e.id.encode()) for e in entries]
    scoped = (keys[:, ID] != NO_KEY) & (salt != np.uint64(salts.get("", NO_KEY)))
    keys[:, SCOPED_ID] = np.where(scoped, keys[:, ID] + salt, NO_KEY)
    return keys
