"""Many entries, field by field, and the keys under which they are found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import msgpack
from xxhash import xxh3_64_intdigest

from firstcopy.kernels.compiling import (
    Bools,
    Bytes,
    Int64s,
    Uint32s,
    Uint64s,
    brief_kernel,
    routine,
)
from firstcopy.kernels.hashing import absorb, avalanche
from firstcopy.kernels.strings import ABSENT, ByteStrings, Strings
from firstcopy.signing.bands import Banding, band_keys
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingles import shingles_of
from firstcopy.signing.signed import Shingled, Texts
from firstcopy.store import entry
from firstcopy.store.rows import EXACT, FIRST_BAND, ID, SCOPED_ID

FAR_TIME = 2**60  # a record may be stamped with any 64-bit number, and gaps must not overflow
BANDS_FOR_ONE_DISTINCT = 4

_UNSCOPED = np.uint64(xxh3_64_intdigest(b""))
_NO_STORY, _OWN_STORY = (
    np.frombuffer(msgpack.encode(link), np.uint8) for link in (None, entry.StoryLink())
)
_decode_list = msgpack.Decoder(list[bytes]).decode


class Columns(NamedTuple):
    data: Bytes  # the encoded entries
    fields: Int64s  # a row for each: see entry.py
    texts: Texts

    @classmethod
    def of(cls, encoded: Sequence[bytes | None], scheme: Scheme) -> "Columns":
        """None is an entry that has been forgotten."""
        column = ByteStrings.of(encoded)
        data, fields = column.data, entry.locate_fields(column.data, column.spans)
        tokens, widths, token_bounds = entry.unpack_tokens(data, fields)
        if scheme.follows_from_tokens:
            _, shingles, bounds = shingles_of(tokens, widths, token_bounds, scheme.width)
        else:
            shingles, bounds = entry.unpack_words(data, fields, entry.SHINGLES)
        links = entry.unpack_words(data, fields, entry.LINKS)
        operators = entry.unpack_words(data, fields, entry.OPERATORS)
        return cls(data, fields, Texts(shingles, bounds, tokens, token_bounds, *links, *operators))

    @classmethod
    def packed(
        cls, times: Int64s, names: tuple[Strings[str | None], ...], contents: Uint64s,
        shingled: Shingled, stories: bool,
    ) -> tuple["Columns", list[bytes]]:  # fmt: skip
        """Of signed events, and their encoded entries. The names are scopes, ids and sources."""
        data, spans = entry.pack_entries(
            times, tuple([name.data for name in names]), tuple([name.spans for name in names]),
            contents, shingled.digests, shingled.figures, shingled.title_lengths, shingled.texts,
            not shingled.scheme.follows_from_tokens, _OWN_STORY if stories else _NO_STORY,
        )  # fmt: skip
        data.setflags(write=False)
        return cls(data, entry.locate_fields(data, spans), shingled.texts), _decode_list(data.data)

    def with_entries(self, encoded: list[bytes]) -> "Columns":
        """The same texts, in entries that were changed otherwise."""
        column = ByteStrings.of(encoded)
        return Columns(column.data, entry.locate_fields(column.data, column.spans), self.texts)

    def part(self, start: int, end: int) -> "Columns":
        return Columns(self.data, self.fields[start:end], self.texts.part(start, end))

    @property
    def scopes(self) -> Strings[str]:
        return Strings(self.data, self._spans(entry.SCOPE))

    @property
    def ids(self) -> Strings[str | None]:
        return Strings(self.data, self._spans(entry.ID))

    @property
    def sources(self) -> Strings[str]:
        return Strings(self.data, self._spans(entry.SOURCE))

    @property
    def origins(self) -> Strings[str | None]:
        return Strings(self.data, self._spans(entry.ORIGIN))

    @property
    def distinct(self) -> tuple[Uint32s, Int64s]:
        """The hashes of --distinct-by, and the bounds of each entry's."""
        return entry.unpack_words(self.data, self.fields, entry.DISTINCT)

    @property
    def digests(self) -> Uint64s:
        """Two halves for each entry. None may be forgotten."""
        joined = ByteStrings(self.data, self._spans(entry.DIGEST)).joined()
        return joined.view(np.uint64).reshape(-1, 2)

    @property
    def times(self) -> Int64s:
        return self.fields[:, entry.TIME].clip(-FAR_TIME, FAR_TIME)

    @property
    def contents(self) -> Uint64s:
        return self.fields[:, entry.CONTENT].astype(np.uint64)

    @property
    def title_lengths(self) -> Int64s:
        return self.fields[:, entry.TITLE_LENGTH].copy()

    @property
    def tagged(self) -> Bools:
        return self.fields[:, entry.TAGGED].astype(bool)

    def salts(self) -> Uint64s:
        """The hash of each one's scope."""
        if (scopes := self.scopes).total_size:
            return scopes.hashes()
        return np.full(len(self.fields), _UNSCOPED)

    def keys(self, scheme: Scheme, banding: Banding) -> Uint64s:
        """A row for each entry. Scopes share no key but `ID`, which a tombstone may need."""
        texts = self.texts
        bands = band_keys(texts.shingles, texts.shingle_bounds, banding)
        keys = _keys(self, self.salts(), self.ids.hashes(), bands, scheme.version > 1)
        if len(copies := (self.fields[:, entry.COPY_OF] != ABSENT).nonzero()[0]):
            originals = Strings[str](self.data, self._spans(entry.COPY_OF)).take(copies)
            keys[copies, EXACT] = keys_of_copies(originals)
        return keys

    def _spans(self, column: int) -> Int64s:
        return self.fields[:, column : column + 2].copy()


def keys_of_copies(ids: Strings[str]) -> Uint64s:
    """Under these, the remembered duplicates of each id are posted."""
    return ~ids.hashes()


@routine
def word_at(data: Bytes, at: int) -> np.uint64:
    """Eight bytes, the lowest first."""
    word = np.uint64(0)
    for byte in range(8):
        word |= np.uint64(data[np.uint64(at + byte)]) << np.uint64(8 * byte)
    return word


@brief_kernel
def _keys(
    columns: Columns, salts: Uint64s, ids: Uint64s, bands: Uint64s, by_links: bool
) -> Uint64s:
    """With `by_links`, a caption on a thousand pictures does not crowd one bucket.

    Nor does one advertisement in a thousand cities: the fields of --distinct-by are part of the
    exact key and of some bands. An event that lacks them is found by the other bands.
    """
    data, fields, (_, bounds, _, _, links, link_bounds, _, _) = columns
    keys = np.zeros((len(ids), FIRST_BAND + bands.shape[1]), np.uint64)
    for row in range(len(keys)):
        if fields[row, entry.ID] >= 0:
            keys[row, ID] = ids[row]
            if salts[row] != _UNSCOPED:
                keys[row, SCOPED_ID] = ids[row] + salts[row]
        if bounds[row] < bounds[row + 1] and not fields[row, entry.TAGGED]:
            exact = word_at(data, fields[row, entry.DIGEST])
            for link in range(link_bounds[row], link_bounds[row + 1] * by_links):
                exact = absorb(exact, np.uint64(links[link]))
            distinct = np.uint64(0)
            if bounds[row + 1] - bounds[row] > 1:  # a shorter text is found by its exact key alone
                for at in range(fields[row, entry.DISTINCT], fields[row, entry.DISTINCT + 1], 8):
                    distinct += avalanche(word_at(data, at))
            keys[row, EXACT] = exact ^ salts[row] ^ distinct
            for band in range(bands.shape[1]):
                keys[row, FIRST_BAND + band] = bands[row, band] ^ salts[row]
            for band in range(0, bands.shape[1] if distinct else 0, BANDS_FOR_ONE_DISTINCT):
                keys[row, FIRST_BAND + band] ^= distinct
    return keys
