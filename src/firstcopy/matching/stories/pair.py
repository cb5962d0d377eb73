"""An event and an earlier one, as the rules of stories read them."""

from typing import NamedTuple

from firstcopy.kernels.compiling import Int64s, Uint32s
from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.matching.rules.comparison import Policy, compare
from firstcopy.matching.rules.kinds import ONLY_BOILERPLATE
from firstcopy.matching.rules.marks import SHARED
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.signing.traits import width

# After the first, in the order of `verdict.Relation`.
UNRELATED, EXCERPT, EXTENSION, REWRITE = range(4)

_DIFFERENCES, _BOILERPLATE = Policy(True, False), Policy(False, True)


class Pair(NamedTuple):
    ours: Int64s  # annotated, and lined up with theirs
    theirs: Int64s
    changes: Int64s
    our_links: Uint32s
    their_links: Uint32s
    spelling: Spelling
    salt: int


@routine
def shared_share(tokens: Int64s) -> float:
    """How much of them the other has word for word."""
    whole = shared = 0
    for token in tokens:
        whole, shared = whole + width(token), shared + width(token) * (token & SHARED != 0)
    return shared / max(whole, 1)


@owning_routine
def difference(pair: Pair) -> tuple[int, int, int]:
    """What the rules for copies find, and the bounds of our tokens that show it."""
    return _compared(pair, _DIFFERENCES)


@owning_routine
def shares_only_boilerplate(pair: Pair) -> bool:
    return _compared(pair, _BOILERPLATE)[0] == ONLY_BOILERPLATE


@owning_routine
def _compared(pair: Pair, policy: Policy) -> tuple[int, int, int]:
    ours, theirs, _, our_links, their_links, spelling, salt = pair
    return compare(
        ours.copy(), theirs.copy(), our_links, their_links, spelling, policy, False, salt
    )
