"""A Bloom filter in blocks of eight words, so that a look-up touches one cache line."""

import mmap
from contextlib import suppress

import numpy as np

from firstcopy.kernels.compiling import Bytes, Uint32s, kernel
from firstcopy.kernels.prefetch import AHEAD, prefetch
from firstcopy.store.rows import HIGH, LOW, share

WORDS = 8
BLOCK_BYTES = 4 * WORDS
# Odd multipliers, each of which picks a key's bit in one word. Part of the stored format.
PICKERS = np.array(
    [0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F,
     0x165667B1, 0xD3A2646D, 0xFD7046C5, 0xB55A4F09],
    np.uint32,
)  # fmt: skip
AGAIN = 0x5BD1E995  # a key that occurs again is added once more, with these bits flipped
ABSENT, ONCE, OFTEN = range(3)  # at most so many times


@kernel
def _bit(low: int, word: int) -> np.uint32:
    return np.uint32(np.uint32(1) << (np.uint32(low * PICKERS[word]) >> np.uint32(27)))


@kernel
def _holds(blocks: Uint32s, block: int, low: int) -> bool:
    missing = np.uint32(0)
    for word in range(WORDS):
        missing |= _bit(low, word) & ~blocks[block, word]
    return bool(missing == 0)


@kernel
def section_filter(rows: Uint32s, section: int, sections: int, size: int) -> Uint32s:
    """The `size` blocks that cover one section's keys. End to end, these are a run's filter."""
    blocks = np.zeros((size, WORDS), np.uint32)
    for row in range(len(rows)):
        block, low = share(rows[row, HIGH], sections * size) - section * size, rows[row, LOW]
        if _holds(blocks, block, low):
            low ^= np.uint32(AGAIN)
        for word in range(WORDS):
            blocks[block, word] |= _bit(low, word)
    return blocks


@kernel
def occurrences(blocks: Uint32s, keys: Uint32s) -> Bytes:
    """For each key, how often it was added. An answer may be too high, but never too low."""
    answers = np.full(len(keys), ABSENT, np.uint8)
    for key in range(len(keys)):
        prefetch(blocks, share(keys[min(key + AHEAD, len(keys) - 1), HIGH], len(blocks)))
        block, low = share(keys[key, HIGH], len(blocks)), keys[key, LOW]
        if _holds(blocks, block, low):
            answers[key] = OFTEN if _holds(blocks, block, low ^ np.uint32(AGAIN)) else ONCE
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
