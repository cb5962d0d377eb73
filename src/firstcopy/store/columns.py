"""Many entries, field by field, and the keys under which they are found."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, Uint64s, brief_kernel
from firstcopy.kernels.hashing import absorb
from firstcopy.signing.bands import Banding, band_keys
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingles import shingles_of
from firstcopy.signing.traits import TOKEN_BYTES, unpack
from firstcopy.store.entry import Entry

# The columns of a table of keys. The bands follow.
EXACT, ID, SCOPED_ID, FIRST_BAND = range(4)
NO_KEY = 0

FAR_TIME = 2**60  # a record may be stamped with any 64-bit number, and gaps must not overflow

Item = TypeVar("Item", bound=np.generic)


class Texts(NamedTuple):
    """Entry i has the items from its place in the bounds up to the next."""

    shingles: Uint32s
    shingle_bounds: Int64s
    tokens: Int64s
    token_bounds: Int64s
    links: Uint32s
    link_bounds: Int64s
    operators: Uint32s
    operator_bounds: Int64s


class Columns(NamedTuple):
    scopes: list[str]
    ids: list[str | None]
    sources: list[str]
    times: Int64s
    contents: Uint64s
    digests: Uint64s  # two halves for each entry
    figures: Uint64s
    title_lengths: Int64s
    tagged: Bools
    texts: Texts

    @classmethod
    def of(cls, entries: Sequence[Entry], scheme: Scheme) -> "Columns":
        packed, bounds = joined([entry.tokens for entry in entries], np.uint8)
        (tokens, widths), token_bounds = unpack(packed), bounds // TOKEN_BYTES
        if scheme.follows_from_tokens:
            _, shingles, bounds = shingles_of(tokens, widths, token_bounds, scheme.width)
        else:
            shingles, bounds = joined([entry.shingles for entry in entries], np.uint32)
        links = joined([entry.links for entry in entries], np.uint32)
        operators = joined([entry.operators for entry in entries], np.uint32)
        digests = bytearray().join([entry.digest for entry in entries])
        return cls(
            [entry.scope for entry in entries],
            [entry.id for entry in entries],
            [entry.source for entry in entries],
            as_times([entry.time for entry in entries]),
            np.array([entry.content for entry in entries], np.uint64),
            np.frombuffer(digests, np.uint64).reshape(-1, 2),
            np.array([entry.figures for entry in entries], np.uint64),
            np.array([entry.title_length for entry in entries], np.int64),
            np.array([entry.tagged for entry in entries], bool),
            Texts(shingles, bounds, tokens, token_bounds, *links, *operators),
        )


def as_times(milliseconds: list[int]) -> Int64s:
    return np.array(milliseconds, np.int64).clip(-FAR_TIME, FAR_TIME)


def joined(parts: Sequence[bytes], kind: type[Item]) -> tuple[NDArray[Item], Int64s]:
    """The parts as one array, and the bounds between them."""
    ends = np.fromiter(accumulate(map(len, parts), initial=0), np.int64, len(parts) + 1)
    return np.frombuffer(bytearray().join(parts), kind), ends // np.dtype(kind).itemsize


def salts_of(scopes: list[str]) -> Uint64s:
    salts = {scope: xxh3_64_intdigest(scope.encode()) for scope in set(scopes)}
    return np.fromiter(map(salts.get, scopes), np.uint64, len(scopes))


def keys_of(columns: Columns, scheme: Scheme, banding: Banding) -> Uint64s:
    """A row of keys for each entry. Scopes share none but `ID`, which a tombstone may need."""
    ids, texts = columns.ids, columns.texts
    keys = _keys(
        salts_of(columns.scopes),
        np.uint64(xxh3_64_intdigest(b"")),
        np.array([NO_KEY if id is None else xxh3_64_intdigest(id.encode()) for id in ids], "u8"),
        columns.digests,
        band_keys(texts.shingles, texts.shingle_bounds, banding),
        texts,
        scheme.version > 1,
    )
    return by_id_alone(keys, columns.tagged)


def by_id_alone(keys: Uint64s, tagged: Bools) -> Uint64s:
    """A tagged duplicate is no original, so its wording must not lead to it."""
    keys[tagged, EXACT] = keys[tagged, FIRST_BAND:] = NO_KEY
    return keys


@brief_kernel
def _keys(
    salts: Uint64s, unscoped: np.uint64, ids: Uint64s, digests: Uint64s, bands: Uint64s,
    texts: Texts, by_links: bool,
) -> Uint64s:  # fmt: skip
    """With `by_links`, a caption on a thousand pictures does not crowd one bucket."""
    _, bounds, _, _, links, link_bounds, _, _ = texts
    keys = np.zeros((len(ids), FIRST_BAND + bands.shape[1]), np.uint64)
    for entry, salt in enumerate(salts):
        keys[entry, ID] = ids[entry]
        if ids[entry] and salt != unscoped:
            keys[entry, SCOPED_ID] = ids[entry] + salt
        if bounds[entry] < bounds[entry + 1]:
            exact = digests[entry, 0]
            for link in range(link_bounds[entry], link_bounds[entry + 1] * by_links):
                exact = absorb(exact, np.uint64(links[link]))
            keys[entry, EXACT] = exact ^ salt
            for band in range(bands.shape[1]):
                keys[entry, FIRST_BAND + band] = bands[entry, band] ^ salt
    return keys
