"""What is remembered of a kept event."""

from msgspec import Struct, msgpack, structs

from firstcopy.events.model import name_of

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
    tagged: bool = False  # a duplicate that --mode tag published. It is remembered for its edits

    @property
    def story(self) -> str:
        if self.kin and self.kin.story is not None:
            return self.kin.story
        return name_of(self.id, self.source)


FORGOTTEN = Entry(0, "", None, "", 0, bytes(16), 0, b"", b"")  # what a stale posting leads to

encode_entry = msgpack.Encoder().encode
decode_entry = msgpack.Decoder(Entry).decode
_FIRST_OF_STORY = encode_entry(Kin())
# Counted from the end. In a new entry, `kin` and the fields after it take one byte each.
_KIN = Entry.__struct_fields__.index("kin") - len(Entry.__struct_fields__)


def with_kin(encoded: bytes, kin: Kin | None) -> bytes:
    """For a new entry, which has none. None starts a story."""
    return encoded[:_KIN] + (encode_entry(kin) if kin else _FIRST_OF_STORY) + encoded[_KIN + 1 :]


def as_tagged(encoded: bytes) -> bytes:
    return encode_entry(structs.replace(decode_entry(encoded), tagged=True))
