"""The numbers in a text, for `--numbers strict`."""

import numpy as np

from firstcopy.compiled import Uint32s, kernel
from firstcopy.signing.alphabet import ALPHANUMERIC, CODE_POINT, DIGIT, VALUE_SHIFT
from firstcopy.signing.hashing import SEED, absorb, avalanche

_POINTS = (ord("."), 0x066B)  # the second is the Arabic decimal separator
_COMMAS = (ord(","), 0x066C)
_MINUSES = (ord("-"), 0x2212, 0x2013)  # typesetters use the en dash as well
_NEW, _NEGATIVE, _POINT, _COMMA = (np.uint64(16 << bit) for bit in range(4))


@kernel
def hash_figures(characters: Uint32s) -> int:
    """Hash every digit's value, in order, with what ties it to the digit before."""
    state = SEED
    for at in range(len(characters)):
        if characters[at] & DIGIT:
            value = np.uint64(characters[at] >> VALUE_SHIFT)
            if at == 0 or not characters[at - 1] & DIGIT:
                value |= _lead_in(
                    characters[at - 3] if at > 2 else np.uint32(0),
                    characters[at - 2] if at > 1 else np.uint32(0),
                    characters[at - 1] if at > 0 else np.uint32(0),
                )
            state = absorb(state, value)
    return np.int64(avalanche(state) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def _lead_in(third: np.uint32, second: np.uint32, last: np.uint32) -> np.uint64:
    """What the three characters before a run of digits make of it."""
    if second & DIGIT and last & CODE_POINT in _POINTS:
        return _POINT
    if second & DIGIT and last & CODE_POINT in _COMMAS:
        return _COMMA
    if last & CODE_POINT in _MINUSES and not second & ALPHANUMERIC:
        return _NEW | _NEGATIVE
    return _NEW
