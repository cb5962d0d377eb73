"""What is remembered of a kept event."""

from msgspec import Struct, msgpack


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


FORGOTTEN = Entry(0, "", None, "", 0, bytes(16), 0, b"", b"")  # what a stale posting leads to

encode_entry = msgpack.Encoder().encode
decode_entry = msgpack.Decoder(Entry).decode
