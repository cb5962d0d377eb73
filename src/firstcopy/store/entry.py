"""What is remembered of a kept event, and the kernels that pack and unpack it."""

from typing import Any

import numpy as np
from msgspec import Struct, msgpack, structs

from firstcopy.events.model import name_of
from firstcopy.kernels import messagepack
from firstcopy.kernels.compiling import (
    Bytes,
    Int64s,
    Uint32s,
    Uint64s,
    kernel,
    owning_routine,
    routine,
)
from firstcopy.kernels.intrinsics import borrowed, copy_bytes
from firstcopy.kernels.messagepack import ARRAY, BINARY, INTEGER, TEXT, read_head, write_head
from firstcopy.kernels.strings import ABSENT, END, START, total_size, write_item
from firstcopy.signing.operators import NOT_RECORDED
from firstcopy.signing.signed import Texts
from firstcopy.signing.traits import TOKEN_BYTES, width

# How an entry stands to its story: as the first event, as that with more, or as a retelling.
FIRST, FULLER, RETOLD = range(3)


class StoryLink(Struct, array_like=True, frozen=True, gc=False):
    story: str | None = None  # unless it is the first
    standing: int = FIRST
    root: int = -1  # the number of the entry that vouches for the story, if this one cannot


class EntryHead(Struct, array_like=True, gc=False):
    """The fields of an entry that name its event."""

    time: int
    scope: str
    id: str | None
    source: str


class Entry(EntryHead, array_like=True, omit_defaults=True, gc=False):
    """Holds hashes of the text, never the text. Its field order is part of the stored format.

    An entry of format 1 may end after `shingles`.
    """

    content: int  # hash of the record's bytes
    digest: bytes  # 128-bit hash of the tokens
    figures: int  # hash of the numbers in the text
    outline: bytes  # no longer read or filled
    shingles: bytes  # distinct 32-bit hashes, unless they follow from the tokens
    tokens: bytes = b""  # see signing/traits.py
    title_length: int = 0  # in tokens
    links: bytes = b""  # see signing/links.py
    story_link: StoryLink | None = None  # with stories on. Then it is posted under its anchors
    operators: bytes = NOT_RECORDED  # see signing/operators.py
    tagged: bool = False  # a duplicate that --mode tag published. It is remembered for its edits
    origin: str | None = None  # from the field that --origin names
    distinct: bytes = b""  # see events/distinct.py
    # A duplicate on a compacted input is remembered, without its text, until it is promoted.
    copy_of: str | None = None  # the id of its original
    replaced: bool = False  # it was in clean, until a preferred copy came

    @property
    def story(self) -> str:
        if self.story_link and self.story_link.story is not None:
            return self.story_link.story
        return name_of(self.id, self.source)


FORGOTTEN = Entry(0, "", None, "", 0, bytes(16), 0, b"", b"")  # what a stale posting leads to

encode_entry = msgpack.Encoder().encode
decode_entry = msgpack.Decoder(Entry).decode
decode_head = msgpack.Decoder(EntryHead).decode

# To a kernel, an entry is a row with two columns for each field: a number, or where its bytes
# start and end. The fields of a story link follow the count of them.
(
    TIME, SCOPE, ID, SOURCE, CONTENT, DIGEST, FIGURES, _OUTLINE, SHINGLES, TOKENS, TITLE_LENGTH,
    LINKS, STORY_LINK, STORY, STANDING, ROOT, OPERATORS, TAGGED, ORIGIN, DISTINCT, COPY_OF,
    _REPLACED, WIDTH,
) = range(0, 46, 2)  # fmt: skip
_FIELD_COUNT = Entry.__struct_fields__.index("origin")  # few entries have the later ones
_LONGER_HEAD = b"\xdc" + (_FIELD_COUNT + 2).to_bytes(2)
_HEADS = (_FIELD_COUNT + 6) * messagepack.LONGEST_HEAD  # with room for the digest and a story link


def amended(encoded: bytes, **fields: Any) -> bytes:
    return encode_entry(structs.replace(decode_entry(encoded), **fields))


def extended(packed: bytes, origin: str | None, distinct: bytes) -> bytes:
    """As `amended`, but quicker, for an entry that comes from `pack_entries`."""
    if origin is None and not distinct:
        return packed
    return _LONGER_HEAD + packed[1:] + encode_entry(origin) + encode_entry(distinct)


def without_text(entry: Entry) -> Entry:
    return structs.replace(entry, shingles=b"", tokens=b"", links=b"", operators=b"")


@kernel
def pack_entries(
    times: Int64s, names: tuple[Bytes, ...], name_spans: tuple[Int64s, ...], contents: Uint64s,
    digests: Uint64s, figures: Uint64s, title_lengths: Int64s, texts: Texts, with_shingles: bool,
    story_link: Bytes,
) -> tuple[Bytes, Int64s]:  # fmt: skip
    """A list of encoded entries in MessagePack, and the span of each.

    The names are scopes, ids and sources. Each entry gets the same encoded `story_link`.
    """
    names, name_spans, texts = borrowed((names, name_spans, texts))
    shingles, shingle_bounds, tokens, token_bounds, links, link_bounds, operators, bounds = texts
    size = _HEADS * (len(times) + 1) + TOKEN_BYTES * token_bounds[-1]
    size += 4 * (shingle_bounds[-1] * with_shingles + link_bounds[-1] + bounds[-1])
    for spans in name_spans:
        size += total_size(spans)
    out, spans = np.empty(size, np.uint8), np.empty((len(times), 2), np.int64)
    at = messagepack.write_list_head(out, len(times))
    for row in range(len(times)):
        start = at + 5
        out[start] = 0x90 + _FIELD_COUNT
        at = messagepack.write_signed(out, start + 1, times[row])
        for name in range(len(names)):
            span = name_spans[name][row]
            at = write_item(out, at, TEXT, names[name], span[START], span[END])
        at = write_head(out, at, INTEGER, int(np.int64(contents[row])))
        at = write_head(out, at, BINARY, 16)
        for byte in range(16):
            out[at + byte] = digests[row, byte // 8] >> np.uint64(byte % 8 * 8) & np.uint64(255)
        at = write_head(out, at + 16, INTEGER, int(np.int64(figures[row])))
        at = write_head(out, at, BINARY, 0)
        first = shingle_bounds[row]
        at = _write_words(out, at, shingles[first : shingle_bounds[row + with_shingles]])
        at = _write_tokens(out, at, tokens[token_bounds[row] : token_bounds[row + 1]])
        at = write_head(out, at, INTEGER, title_lengths[row])
        at = _write_words(out, at, links[link_bounds[row] : link_bounds[row + 1]])
        copy_bytes(story_link, 0, out, at, len(story_link))
        at = _write_words(out, at + len(story_link), operators[bounds[row] : bounds[row + 1]])
        out[at], at = 0xC2, at + 1  # not tagged
        messagepack.write_number(out, start - 5, 0xC6, 4, at - start)
        spans[row, START], spans[row, END] = start, at
    return out[:at], spans


@routine
def _write_words(out: Bytes, at: int, words: Uint32s) -> int:
    at = write_head(out, at, BINARY, 4 * len(words))
    target = out[at:]
    for index in range(len(words)):
        word = words[index]
        for byte in range(4):
            target[4 * index + byte] = word >> 8 * byte & 255
    return at + 4 * len(words)


@routine
def _write_tokens(out: Bytes, at: int, tokens: Int64s) -> int:
    at = write_head(out, at, BINARY, TOKEN_BYTES * len(tokens))
    target = out[at:]
    for index in range(len(tokens)):
        token = tokens[index]
        for byte in range(TOKEN_BYTES):
            target[np.uint64(TOKEN_BYTES * index + byte)] = token >> 8 * byte & 255
    return at + TOKEN_BYTES * len(tokens)


@kernel
def locate_fields(data: Bytes, spans: Int64s) -> Int64s:
    """A row for each encoded entry. A field that it lacks is 0, or ABSENT if it has bytes."""
    fields = np.zeros((len(spans), WIDTH), np.int64)
    for row in range(len(spans)):
        for column in (SCOPE, ID, SOURCE, DIGEST, STORY, OPERATORS, ORIGIN, COPY_OF):
            fields[row, column] = fields[row, column + 1] = ABSENT
        at, end, column = spans[row, START], spans[row, END], TIME
        _, _, at = read_head(data, at, end)
        while at < end and column < WIDTH:
            kind, value, at = read_head(data, at, end)
            if TEXT <= kind <= BINARY:
                fields[row, column], fields[row, column + 1], at = at, at + value, at + value
            elif kind != messagepack.NIL and column in _NUMBERS:
                fields[row, column] = value
            column = OPERATORS if column == STORY_LINK and kind != ARRAY else column + 2
    return fields


_NUMBERS = TIME, CONTENT, FIGURES, TITLE_LENGTH, STORY_LINK, STANDING, ROOT, TAGGED


@kernel
def unpack_tokens(data: Bytes, fields: Int64s) -> tuple[Int64s, Bytes, Int64s]:
    """The tokens, their widths, and the bounds of each entry's."""
    bounds = _bounds_of(fields, TOKENS, TOKEN_BYTES)
    tokens, widths = np.empty(bounds[-1], np.int64), np.empty(bounds[-1], np.uint8)
    for row in range(len(fields)):
        source, first = data[fields[row, TOKENS] :], np.uint64(bounds[row])
        for index in range(bounds[row + 1] - bounds[row]):
            token = 0
            for byte in range(TOKEN_BYTES):
                token |= int(np.int64(source[np.uint64(TOKEN_BYTES * index + byte)])) << 8 * byte
            tokens[first + np.uint64(index)] = token
            widths[first + np.uint64(index)] = width(token)
    return tokens, widths, bounds


@kernel
def unpack_words(data: Bytes, fields: Int64s, column: int) -> tuple[Uint32s, Int64s]:
    """A field of 32-bit words, and the bounds of each entry's. An absent one is NOT_RECORDED."""
    bounds = _bounds_of(fields, column, 4)
    words = np.zeros(bounds[-1], np.uint32)
    for row in range(len(fields)):
        if fields[row, column] != ABSENT:
            size = 4 * (bounds[row + 1] - bounds[row])
            copy_bytes(data, fields[row, column], words.view(np.uint8), 4 * bounds[row], size)
    return words, bounds


@owning_routine
def _bounds_of(fields: Int64s, column: int, size: int) -> Int64s:
    bounds = np.zeros(len(fields) + 1, np.int64)
    for row in range(len(fields)):
        start, end = fields[row, column], fields[row, column + 1]
        bounds[row + 1] = bounds[row] + (1 if start == ABSENT else (end - start) // size)
    return bounds
