"""A stand-in for the tokens of an entry that release 0.1.0 stored, with shingles alone."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, owning_routine
from firstcopy.kernels.sets import find_slot, set_of
from firstcopy.matching.rules.marks import TITLE
from firstcopy.signing.signed import Units
from firstcopy.signing.traits import KIND_SHIFT, LETTERS, UNKNOWN

_GAP_AND_LETTERS = 15 << KIND_SHIFT + 4 | LETTERS


@owning_routine
def stand_in(
    ours: Int64s, ends: Uint32s, units: Units, event: int, theirs: Uint32s, salt: int
) -> Int64s:
    """Our tokens, as far as their shingles bear them out.

    In place of each other one they had an UNKNOWN one, unless they have too few shingles of
    their own for that: then ours were added.
    """
    known, tokens = set_of(theirs, salt), np.empty(len(ours), np.int64)
    unit, reach, shared, own = units.bounds[event], 0, 0, 0
    for at, token in enumerate(ours):
        borne_out = True
        while unit < units.bounds[event + 1] and units.ends[unit] <= ends[at]:
            shingle = units.shingles[unit]
            if known[find_slot(known, shingle, salt)]:
                reach, shared = units.shingle_width, shared + 1
            else:
                own += shingle != 0
            borne_out &= reach > 0
            reach, unit = reach - units.widths[unit], unit + 1
        unknown = token & (_GAP_AND_LETTERS | TITLE) | UNKNOWN << KIND_SHIFT | (at & 0xFFFFFF) << 8
        tokens[at] = token if borne_out else unknown
    if 2 * (len(theirs) - shared) >= own:
        return tokens
    count = 0
    for token in tokens:
        tokens[count] = token
        count += token >> KIND_SHIFT & 15 != UNKNOWN
    return tokens[: max(count, 1)]
