"""gzip, zstd, xz and bzip2, block by block.

The libraries' file objects work in steps of a few kilobytes, and wait for the GIL after each.
"""

import bz2
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from firstcopy.files.formats.reading import Broken

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC_BYTES = 10


class _Gunzip:
    """zlib's decompressor, with the manners of the other three."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(wbits=31)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, most: int) -> bytes:
        member = self._member
        content = member.decompress(member.unconsumed_tail + data, most)
        self.eof, self.unused_data = member.eof, member.unused_data
        self.needs_input = not member.unconsumed_tail
        return content


class Compression(NamedTuple):
    name: str
    magic: bytes  # a regular expression
    decompressor: Callable[[], Any]
    compressor: Callable[[], Any]  # at a low level: a higher one would be the slowest step of a run
    sync: int | None = None  # the kind of flush after which all that was written can be read

    def decompress(self, blocks: Iterable[bytes], most: int) -> Iterator[bytes]:
        """Several files that were joined are read as one, even if they are padded."""
        member = None
        for block in blocks:
            while (block or not member.needs_input) if member else (block := block.lstrip(b"\0")):
                member = member or self.decompressor()
                try:
                    content = member.decompress(block, most)
                except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
                    raise Broken(self._why(error)) from error
                yield content
                block, member = (member.unused_data, None) if member.eof else (b"", member)
        if member:
            raise Broken(f"its {self.name} data is cut short. Copy or download it again.")

    def _why(self, error: Exception) -> str:
        if "too much memory" in str(error):
            return "its zstd window is larger than we can read. Pipe it from `zstd -dc --long=31`."
        return f"its {self.name} data is damaged ({error})."

    def compress(self, content: bytes) -> bytes:
        compressor = self.compressor()
        return bytes(compressor.compress(content) + compressor.flush())


_COMPRESSIONS = (
    Compression(
        "gzip", rb"\x1f\x8b", _Gunzip, lambda: zlib.compressobj(1, wbits=31), zlib.Z_SYNC_FLUSH
    ),
    Compression(
        "zstd",
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        zstd.ZstdDecompressor,
        lambda: zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1}),
        zstd.ZstdCompressor.FLUSH_BLOCK,
    ),
    Compression("xz", rb"\xfd7zXZ\0", lzma.LZMADecompressor, lambda: lzma.LZMACompressor(preset=0)),
    Compression("bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.BZ2Decompressor, bz2.BZ2Compressor),
)
BY_NAME = {compression.name: compression for compression in _COMPRESSIONS}


def compression_of(start: bytes) -> Compression | None:
    return next(
        (compression for compression in _COMPRESSIONS if re.match(compression.magic, start)), None
    )
