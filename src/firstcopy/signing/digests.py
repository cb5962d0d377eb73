"""The digest by which exact copies are known: a hash of the tokens, and one of their letters."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s, routine
from firstcopy.kernels.hashing import SEED, absorb, avalanche
from firstcopy.signing.alphabet import UNCASED, WIDTH

_Lane = tuple[int, int, np.uint64]


@routine
def fill_digests(
    characters: Uint32s, parts: Int64s, hashes: Uint64s, bounds: Int64s, digests: Uint64s
) -> None:
    """`parts` bound each title and text among the characters, and `bounds` among the tokens."""
    _hash_spellings(characters, parts, digests)
    for event in range(len(digests)):
        state, first = SEED, bounds[2 * event]
        for token_hash in hashes[first : bounds[2 * event + 2]]:
            state = absorb(state, token_hash)
        is_punctuation = digests[event, 1] == SEED and state != SEED
        digests[event, 0] = avalanche(state)
        digests[event, 1] = avalanche(hashes[first] if is_punctuation else digests[event, 1])


@routine
def _hash_spellings(characters: Uint32s, parts: Int64s, digests: Uint64s) -> None:
    """Put a hash of the characters of each event's tokens in the second half of its digest.

    Each step of a hash waits for the one before, so four events are hashed side by side.
    """
    taken = 0
    a = b = c = d = (-1, 0, SEED)  # an event, its next character, and its hash so far
    while len(digests):
        a, taken = _with_work(a, taken, parts, digests)
        b, taken = _with_work(b, taken, parts, digests)
        c, taken = _with_work(c, taken, parts, digests)
        d, taken = _with_work(d, taken, parts, digests)
        if max(a[0], b[0], c[0], d[0]) < 0:
            return
        busy = a if a[0] >= 0 else b if b[0] >= 0 else c if c[0] >= 0 else d
        # At the end there are fewer events than lanes, and an idle lane repeats a busy one.
        a, b = busy, b if b[0] >= 0 else busy
        c, d = c if c[0] >= 0 else busy, d if d[0] >= 0 else busy
        steps = min(_left(a, parts), _left(b, parts), _left(c, parts), _left(d, parts))
        one, two, three, four = a[2], b[2], c[2], d[2]
        for step in range(steps):
            one = _with_character(one, characters[np.uint64(a[1] + step)])
            two = _with_character(two, characters[np.uint64(b[1] + step)])
            three = _with_character(three, characters[np.uint64(c[1] + step)])
            four = _with_character(four, characters[np.uint64(d[1] + step)])
        a, b = (a[0], a[1] + steps, one), (b[0], b[1] + steps, two)
        c, d = (c[0], c[1] + steps, three), (d[0], d[1] + steps, four)


@routine
def _left(lane: _Lane, parts: Int64s) -> int:
    return int(parts[2 * lane[0] + 2] - lane[1])


@routine
def _with_work(lane: _Lane, taken: int, parts: Int64s, digests: Uint64s) -> tuple[_Lane, int]:
    """A lane that has ended its event takes the next one, or else is idle."""
    if lane[0] >= 0:
        if _left(lane, parts):
            return lane, taken
        digests[lane[0], 1] = lane[2]
    return (
        taken if taken < len(digests) else -1,
        parts[2 * min(taken, len(digests))],
        SEED,
    ), taken + 1


@routine
def _with_character(state: np.uint64, character: np.uint32) -> np.uint64:
    absorbed = absorb(state, np.uint64(character) & UNCASED)
    return absorbed if character & np.uint32(WIDTH) else state
