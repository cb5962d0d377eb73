"""What is remembered of a kept event."""

from typing import Any

from msgspec import Struct, msgpack, structs

from firstcopy.events.model import name_of
from firstcopy.signing.operators import NOT_RECORDED

# How an entry stands to its story: as the first event, as that with more, or as a retelling.
FIRST, FULLER, RETOLD = range(3)


class Kin(Struct, array_like=True, frozen=True, gc=False):
    story: str | None = None  # unless it is the first
    standing: int = FIRST
    root: int = -1  # the number of the entry that vouches for the story, if this one cannot


class Entry(Struct, array_like=True, gc=False):
    """Holds hashes of the text, never the text. Its field order is part of the stored format.

    Release 0.1.0 wrote the fields up to `shingles`, and passes over any that follow.
    """

    time: int
    scope: str
    id: str | None
    source: str
    content: int  # hash of the record's bytes
    digest: bytes  # 128-bit hash of the tokens
    figures: int  # hash of the numbers in the text
    outline: bytes  # no longer read or filled
    shingles: bytes  # distinct 32-bit hashes, unless they follow from the tokens
    tokens: bytes = b""  # see signing/traits.py
    title_length: int = 0  # in tokens
    links: bytes = b""  # see signing/links.py
    kin: Kin | None = None  # if it was kept with stories on. Then it is posted under its anchors
    operators: bytes = NOT_RECORDED  # see signing/operators.py
    tagged: bool = False  # a duplicate that --mode tag published. It is remembered for its edits

    @property
    def story(self) -> str:
        if self.kin and self.kin.story is not None:
            return self.kin.story
        return name_of(self.id, self.source)


FORGOTTEN = Entry(0, "", None, "", 0, bytes(16), 0, b"", b"")  # what a stale posting leads to

encode_entry = msgpack.Encoder().encode
decode_entry = msgpack.Decoder(Entry).decode


def amended(encoded: bytes, **fields: Any) -> bytes:
    return encode_entry(structs.replace(decode_entry(encoded), **fields))


def without_text(entry: Entry) -> Entry:
    return structs.replace(entry, shingles=b"", tokens=b"", links=b"", operators=b"")
