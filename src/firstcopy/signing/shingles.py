"""Tokens to shingles: from each token, the shortest run of tokens that is wide enough."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int64s, Uint32s, Uint64s, kernel
from firstcopy.kernels.hashing import avalanche
from firstcopy.kernels.routines import routine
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


def make_shingles(
    hashes: Uint64s, widths: Bytes, token_bounds: Int64s, width: int, mask: int = -1
) -> Shingles:
    """`token_bounds` are those of each event's tokens. Only the bits in `mask` count."""
    by_token, distinct = np.empty((2, token_bounds[-1]), np.uint32)
    bounds = np.zeros(len(token_bounds), np.int64)
    _shingle_all(
        hashes,
        np.int64(mask).view(np.uint64),
        widths,
        token_bounds,
        width,
        SALT,
        by_token,
        distinct,
        bounds,
    )
    return Shingles(by_token, distinct[: bounds[-1]], bounds)


def shingles_of(tokens: Int64s, widths: Bytes, token_bounds: Int64s, width: int) -> Shingles:
    """From tokens as they are stored."""
    return make_shingles(tokens.view(np.uint64), widths, token_bounds, width, IDENTITY)


@kernel
def _shingle_all(
    hashes: Uint64s,
    mask: np.uint64,
    widths: Bytes,
    token_bounds: Int64s,
    width: int,
    salt: int,
    by_token: Uint32s,
    distinct: Uint32s,
    bounds: Int64s,
) -> None:
    for event in range(len(bounds) - 1):
        own = slice(token_bounds[event], token_bounds[event + 1])
        _roll(hashes[own], mask, widths[own], width, by_token[own])
        count = _without_repeats(by_token[own], salt, distinct[bounds[event] :])
        bounds[event + 1] = bounds[event] + count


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
        shingles[start] = max(np.uint32(avalanche(state)), np.uint32(1)) if exists else 0
        state -= (hashes[start] & mask) * _POWERS[np.uint64(end - start - 1)]
        covered -= widths[start]


@kernel
def _without_repeats(shingles: Uint32s, salt: int, distinct: Uint32s) -> int:
    seen = np.zeros(table_size(len(shingles)), np.uint32)
    count = 0
    for shingle in shingles:
        slot = find_slot(seen, shingle, salt)
        distinct[np.uint64(count)] = shingle
        count += seen[slot] != shingle
        seen[slot] = shingle
    return count
