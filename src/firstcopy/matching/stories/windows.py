"""Of a very long original, the part in which a short event may lie. Only that is read."""

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, owning_routine, routine
from firstcopy.signing.traits import IDENTITY

LONG = 5000  # tokens
FAR_LONGER = 8  # times, so that the event can only be an excerpt
PHRASE = 8  # tokens


@routine
def is_far_longer(theirs: int, ours: int) -> bool:
    return theirs > max(LONG, FAR_LONGER * ours)


@owning_routine
def index_phrases(tokens: Int64s) -> Int32s:
    """By a phrase's hash, the first place that has it, or -1."""
    places = np.full(4 * len(tokens), -1, np.int32)
    for at in range(len(tokens) - PHRASE, -1, -1):
        places[_hash(tokens, at) % len(places)] = at
    return places


@owning_routine
def window(ours: Int64s, theirs: Int64s, places: Int32s) -> tuple[int, int]:
    """The bounds of their tokens around the middle one of the phrases that both have."""
    found, count = np.zeros(len(ours) + 1, np.int64), 0
    for at in range(len(ours) - PHRASE + 1):
        phrase = _hash(ours, at)
        found[count] = places[phrase % len(places)]
        count += found[count] >= 0 and _hash(theirs, found[count]) == phrase
    middle, reach = found[count // 2] * (count > 0), 2 * len(ours) + PHRASE
    return max(middle - reach, 0), min(middle + reach, len(theirs))


@routine
def _hash(tokens: Int64s, start: int) -> int:
    state = 0
    for token in tokens[start : start + PHRASE]:
        state = (state * 1_000_003 + (token & IDENTITY)) & 0xFFFFFFFFFFF
    return state ^ state >> 22
