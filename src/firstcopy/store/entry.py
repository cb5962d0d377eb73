"""What is remembered of a kept event."""

from msgspec import Struct, msgpack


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
