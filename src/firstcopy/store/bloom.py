"""A Bloom filter in blocks of eight words, so that a look-up touches one cache line."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from firstcopy.kernels.compiling import Bytes, Uint32s, kernel
from firstcopy.kernels.intrinsics import AHEAD, address_of, prefetch, spread
from firstcopy.store.rows import HIGH, LOW, share

WORDS = 8
BLOCK_BYTES = 4 * WORDS
# Odd multipliers, each of which picks a key's bit in one word. Part of the stored format.
PICKERS = (
    0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F, 0x165667B1, 0xD3A2646D, 0xFD7046C5, 0xB55A4F09,
)  # fmt: skip
AGAIN = 0x5BD1E995  # a key that occurs again is added once more, with these bits flipped
ABSENT, ONCE, OFTEN = range(3)  # at most so many times


@intrinsic  # type: ignore[untyped-decorator]
def _probe(_: Any, blocks: Any, block: Any, low: Any, add: Any) -> Any:
    """Whether the block has all the key's bits, which with `add` it then gets."""
    assert blocks.layout == "C" and blocks.dtype == types.uint32

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), WORDS)
        address = address_of(
            context, builder, blocks, arguments[0], arguments[1], vector.as_pointer()
        )
        picked = builder.mul(spread(builder, vector, arguments[2]), vector(list(PICKERS)))
        bits = builder.shl(vector(1), builder.lshr(picked, vector(27)))
        words = builder.load(address, align=4)
        with builder.if_then(arguments[3]):
            builder.store(builder.or_(words, bits), address, align=4)
        has = builder.icmp_unsigned("==", builder.and_(words, bits), bits)
        lanes = ir.IntType(WORDS)
        return builder.icmp_unsigned("==", builder.bitcast(has, lanes), lanes(2**WORDS - 1))

    return types.boolean(blocks, types.intp, types.uint32, types.boolean), generate


@kernel
def section_filter(rows: Uint32s, section: int, sections: int, size: int) -> Uint32s:
    """The `size` blocks that cover one section's keys. End to end, these are a run's filter."""
    blocks = np.zeros((size, WORDS), np.uint32)
    for row in range(len(rows)):
        block, low = share(rows[row, HIGH], sections * size) - section * size, rows[row, LOW]
        _probe(blocks, block, low ^ AGAIN * _probe(blocks, block, low, False), True)
    return blocks


@kernel
def occurrences(blocks: Uint32s, keys: Uint32s) -> Bytes:
    """For each key, how often it was added. An answer may be too high, but never too low."""
    answers = np.empty(len(keys), np.uint8)
    for key in range(len(keys)):
        prefetch(blocks, share(keys[min(key + AHEAD, len(keys) - 1), HIGH], len(blocks)))
        block, low = share(keys[key, HIGH], len(blocks)), keys[key, LOW]
        again = _probe(blocks, block, low ^ AGAIN, False)
        answers[key] = _probe(blocks, block, low, False) * (ONCE + again)
    return answers


def empty(count: int) -> Uint32s:
    """Room for so many blocks. Outside the heap, so that a filter that goes leaves no hole."""
    room = mmap.mmap(-1, count * BLOCK_BYTES, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # only Linux has them, and it may refuse
        room.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(room, np.uint32).reshape(count, WORDS)


def folded(blocks: Uint32s, times: int) -> Uint32s:
    """Halved so many times. It still admits every key that it held, and more that it did not."""
    result: Uint32s = np.bitwise_or.reduce(blocks.reshape(-1, 2**times, WORDS), axis=1)
    return result
