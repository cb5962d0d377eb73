"""Tokens to shingles: from each token, the shortest run of tokens that is wide enough."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int64s, Uint32s, Uint64s, kernel, routine
from firstcopy.kernels.hashing import avalanche
from firstcopy.kernels.scanning import find_first, longest
from firstcopy.kernels.sets import SALT, find_slot, table_size
from firstcopy.settings.shingle import MAX_SIZE
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import IDENTITY

_BASE = np.uint64(0xD6E8FEB86659FD93)
_POWERS = np.array([pow(int(_BASE), n, 2**64) for n in range(MAX_SIZE * WORD_WIDTH)], np.uint64)


class Shingles(NamedTuple):
    by_token: Uint32s  # the shingle that starts at each token, or 0 if too few tokens follow
    distinct: Uint32s  # each event's, in order of first appearance
    bounds: Int64s  # of each event's in `distinct`


def make_shingles(hashes: Uint64s, widths: Bytes, token_bounds: Int64s, width: int) -> Shingles:
    """`token_bounds` are those of each event's tokens."""
    return Shingles(*_shingle_all(hashes, -1, widths, token_bounds, width, SALT))


def shingles_of(tokens: Int64s, widths: Bytes, token_bounds: Int64s, width: int) -> Shingles:
    """From tokens as they are stored."""
    hashes = tokens.view(np.uint64)
    return Shingles(*_shingle_all(hashes, IDENTITY, widths, token_bounds, width, SALT))


@kernel
def _shingle_all(
    hashes: Uint64s, mask: int, widths: Bytes, token_bounds: Int64s, width: int, salt: int
) -> tuple[Uint32s, Uint32s, Int64s]:
    """Only the bits in `mask` count."""
    by_token = np.empty(token_bounds[-1], np.uint32)
    distinct, bounds = np.empty(len(by_token), np.uint32), np.zeros(len(token_bounds), np.int64)
    most = longest(token_bounds)
    seen, states = np.empty(table_size(most), np.uint32), np.empty(most, np.uint64)
    shingles = Shingles(by_token, distinct, bounds)
    _shingle_each(
        hashes, np.uint64(mask), widths, token_bounds, width, salt, seen, states, shingles
    )
    return by_token, distinct[: bounds[-1]], bounds


@routine
def _shingle_each(
    hashes: Uint64s, mask: np.uint64, widths: Bytes, token_bounds: Int64s, width: int, salt: int,
    seen: Uint32s, states: Uint64s, shingles: Shingles,
) -> None:  # fmt: skip
    by_token, distinct, bounds = shingles
    for event in range(len(bounds) - 1):
        own = slice(token_bounds[event], token_bounds[event + 1])
        if _are_words(widths[own]) and own.stop - own.start >= width // WORD_WIDTH:
            _of_words(hashes[own], mask, width // WORD_WIDTH, states, by_token[own])
        else:
            _roll(hashes[own], mask, widths[own], width, by_token[own])
        count = _without_repeats(by_token[own], seen, salt, distinct[bounds[event] :])
        bounds[event + 1] = bounds[event] + count


@routine
def _are_words(widths: Bytes) -> bool:
    return find_first(widths, 0, len(widths), ((3, 1), (3, 2))) == len(widths)


@routine
def _of_words(
    hashes: Uint64s, mask: np.uint64, size: int, states: Uint64s, shingles: Uint32s
) -> None:
    """As `_roll`, where each shingle has `size` tokens. The compiler makes vectors of this."""
    count = len(hashes) - size + 1
    for start in range(count):
        states[start] = hashes[start] & mask
    for step in range(1, size):
        following = hashes[step:]
        for start in range(count):
            states[start] = states[start] * _BASE + (following[start] & mask)
    for start in range(count):
        shingles[start] = _shingle(states[start])
    for start in range(count, len(hashes)):
        shingles[start] = 0


@routine
def _shingle(state: np.uint64) -> np.uint32:
    return max(np.uint32(avalanche(state)), np.uint32(1))


@routine
def _roll(hashes: Uint64s, mask: np.uint64, widths: Bytes, width: int, shingles: Uint32s) -> None:
    """Slide a polynomial hash along the tokens, so that wide shingles cost no more than narrow."""
    state, covered, end = np.uint64(0), 0, 0
    for start in range(len(hashes)):
        while covered < width and end < len(hashes):
            state = state * _BASE + (hashes[np.uint64(end)] & mask)
            covered += widths[np.uint64(end)]
            end += 1
        # A text that is narrower than a shingle has one all the same.
        exists = covered >= width or start == 0
        shingles[start] = _shingle(state) if exists else 0
        state -= (hashes[start] & mask) * _POWERS[np.uint64(end - start - 1)]
        covered -= widths[start]


@routine
def _without_repeats(shingles: Uint32s, room: Uint32s, salt: int, distinct: Uint32s) -> int:
    seen = room[: table_size(len(shingles))]
    for at in range(len(seen)):
        seen[at] = 0
    count = 0
    for shingle in shingles:
        slot = find_slot(seen, shingle, salt)
        distinct[np.uint64(count)] = shingle
        count += seen[slot] != shingle
        seen[slot] = shingle
    return count
