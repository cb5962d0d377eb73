"""What a forum post quotes, between `[quote]` and `[/quote]`."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s
from firstcopy.kernels.routines import routine
from firstcopy.signing.alphabet import CODE_POINT
from firstcopy.signing.traits import LETTERS, QUOTED

_TAG = np.array(list(map(ord, "quote")))
_BRACKET, _SLASH = map(ord, "[/")


@routine
def mark_quote_tags(characters: Uint32s, ends: Uint32s, described: Int64s) -> None:
    """Of one text's tokens. The tags count as quoted too, with the author that they may name."""
    depth = opened = 0
    for at in range(len(described)):
        start = int(np.int64(ends[at])) + 1 - len(_TAG)
        # Few words start with a q, so this branch is well predicted.
        initial = characters[max(start, 0)] & CODE_POINT
        if not (initial == _TAG[0]) & (described[at] & LETTERS == len(_TAG)):
            continue
        if _follows(characters, start, _BRACKET):
            opened, depth = opened if depth else at, depth + 1
        elif depth and _follows(characters, start, _SLASH):
            depth -= 1
            for quoted in range(opened, opened if depth else at + 1):
                described[quoted] |= QUOTED


@routine
def _follows(characters: Uint32s, start: int, mark: int) -> bool:
    """Whether the tag's name starts there, right after the mark."""
    found = start > 0 and characters[start - 1] == mark
    for place in range(len(_TAG) * found):
        found &= characters[start + place] & CODE_POINT == _TAG[place]
    return bool(found)
