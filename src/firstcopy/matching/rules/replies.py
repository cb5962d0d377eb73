"""Whether an event is a reply: words of its own, beside a message that it quotes."""

from firstcopy.kernels.compiling import Int64s
from firstcopy.kernels.routines import routine
from firstcopy.matching.rules.alignment import change_at
from firstcopy.matching.rules.asides import is_aside
from firstcopy.matching.rules.marks import (
    ATTRIBUTION,
    QUOTE_FOLLOWS,
    REST,
    SHARED,
    TITLE,
    sense,
)
from firstcopy.signing.traits import DASH, LINE, QUOTED, SYMBOL, gap, kind

LONGEST_ATTRIBUTION = 40  # tokens of "On Monday, so-and-so wrote:"
QUOTED_SHARE = 3  # one in so many of the shared tokens, for the quotation to be what they share


@routine
def mark_quoted(tokens: Int64s) -> bool:
    """Beside the lines that begin with `>`. Gives whether anything is quoted."""
    quoted = rest = 0
    for at in range(len(tokens)):
        token = tokens[at]
        if sense(token) == QUOTE_FOLLOWS and gap(token) >= DASH and not token & (TITLE | REST):
            rest = QUOTED
        tokens[at] |= rest
        quoted |= tokens[at] & QUOTED
        if token & QUOTED and at and sense(tokens[at - 1]) == ATTRIBUTION:
            for earlier in range(at - 1, max(at - 1 - LONGEST_ATTRIBUTION, -1), -1):
                tokens[earlier] |= QUOTED
                if gap(tokens[earlier]) == LINE:
                    break
    return quoted != 0


@routine
def is_reply(ours: Int64s, theirs: Int64s, changes: Int64s) -> bool:
    """To them or to the same message. The message that they answer is no copy of them either."""
    our_quoted, our_own, our_opening = _shared(ours)
    their_quoted, their_own, their_opening = _shared(theirs)
    # One quotes what the other said itself: much of it, or how it began.
    we_quote = our_quoted > their_quoted and (
        (our_quoted - their_quoted) * QUOTED_SHARE >= their_own or their_opening > our_opening
    )
    they_quote = their_quoted > our_quoted and (their_quoted - our_quoted) * QUOTED_SHARE >= our_own
    both_quote = our_quoted * QUOTED_SHARE >= our_quoted + our_own
    they_say_more = False
    for row in range(len(changes)):
        i0, i1, j0, j1 = change_at(changes, row)
        if they_quote and _has_own_words(theirs, j0, j1):
            return True
        # A list may add its footer to a reply that also arrived directly.
        footer = our_own > 0 and i1 == len(ours) and j0 == j1 and not (we_quote or they_say_more)
        they_say_more |= _has_own_words(theirs, j0, j1)
        if (we_quote or both_quote) and not footer and _has_own_words(ours, i0, i1):
            return True
    return False


@routine
def _shared(tokens: Int64s) -> tuple[int, int, int]:
    """Of the shared text: how much is quoted, how much is not, and whether it opens unquoted."""
    quoted = own = opening = 0
    for token in tokens:
        if token & (SHARED | TITLE) == SHARED:
            opening |= not (quoted or own or token & QUOTED)
            quoted, own = quoted + (token & QUOTED != 0), own + (token & QUOTED == 0)
    return quoted, own, opening


@routine
def _has_own_words(tokens: Int64s, start: int, end: int) -> bool:
    while start < end:
        stop = start
        while stop < end and not tokens[stop] & (QUOTED | TITLE):
            stop += 1
        # "Call me on Friday" would pass for a contact line, so only a closing one is believed.
        closing = stop == len(tokens) and kind(tokens[start]) != SYMBOL
        if stop > start and not (
            closing and is_aside(tokens, start, stop) and _spoke(tokens, start)
        ):
            return True
        start = stop + 1
    return False


@routine
def _spoke(tokens: Int64s, before: int) -> bool:
    spoke = False
    for token in tokens[:before]:
        spoke |= not token & (QUOTED | TITLE)
    return spoke
