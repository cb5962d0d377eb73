"""A Bloom filter in blocks of eight words, so that a look-up touches one cache line."""

import numpy as np

from firstcopy.compiled import Bools, Uint32s, kernel
from firstcopy.index.rows import HIGH, LOW, share

WORDS = 8
BLOCK_BYTES = 4 * WORDS
# Odd multipliers, each of which picks a key's bit in one word. Part of the stored format.
PICKERS = np.array(
    [0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F,
     0x165667B1, 0xD3A2646D, 0xFD7046C5, 0xB55A4F09],
    np.uint32,
)  # fmt: skip


@kernel
def _bit(low: int, word: int) -> np.uint32:
    return np.uint32(np.uint32(1) << (np.uint32(low * PICKERS[word]) >> np.uint32(27)))


@kernel
def section_filter(rows: Uint32s, section: int, sections: int, size: int) -> Uint32s:
    """The `size` blocks that cover one section's keys. End to end, these are a run's filter."""
    blocks = np.zeros((size, WORDS), np.uint32)
    for row in range(len(rows)):
        block, low = share(rows[row, HIGH], sections * size) - section * size, rows[row, LOW]
        for word in range(WORDS):
            blocks[block, word] |= _bit(low, word)
    return blocks


@kernel
def may_hold(blocks: Uint32s, keys: Uint32s) -> Bools:
    answers = np.empty(len(keys), np.bool_)
    for key in range(len(keys)):
        block, low = share(keys[key, HIGH], len(blocks)), keys[key, LOW]
        missing = np.uint32(0)
        for word in range(WORDS):
            missing |= _bit(low, word) & ~blocks[block, word]
        answers[key] = missing == 0
    return answers


def folded(blocks: Uint32s, times: int) -> Uint32s:
    """Halved so many times. It still admits every key that it held, and more that it did not."""
    result: Uint32s = np.bitwise_or.reduce(blocks.reshape(-1, 2**times, WORDS), axis=1)
    return result
