"""Whether an event is a reply: words of its own, beside a message that it quotes."""

from firstcopy.kernels.compiling import Int64s, routine
from firstcopy.matching.rules.alignment import span_at
from firstcopy.matching.rules.frames import is_dated
from firstcopy.matching.rules.limits import LONGEST_HEADER, LONGEST_HEADERS, QUOTED_SHARE
from firstcopy.matching.rules.marks import (
    ATTRIBUTION,
    FRAME,
    HEADER,
    QUOTE_FOLLOWS,
    REST,
    SHARED,
    TITLE,
    all_marked,
    sense,
    title_length,
    value,
)
from firstcopy.signing.traits import (
    COLON,
    DASH,
    GLUE,
    LETTERS,
    LINE,
    QUOTED,
    SYMBOL,
    gap,
    is_number,
    kind,
)


@routine
def mark_quoted(tokens: Int64s) -> bool:
    """Beside what `>` and `[quote]` have marked. Gives whether anything is quoted."""
    quoted = 0
    for at in range(len(tokens)):
        quoted |= tokens[at] & QUOTED
        if tokens[at] & QUOTED and at and sense(tokens[at - 1]) == ATTRIBUTION:
            for earlier in range(_line_start(tokens, at - 1), at):
                tokens[earlier] |= QUOTED
    start = _start_of_quoted_rest(tokens, not quoted)
    for at in range(start, len(tokens)):
        tokens[at] |= QUOTED
    return quoted != 0 or start < len(tokens)


@routine
def _start_of_quoted_rest(tokens: Int64s, unmarked: bool) -> int:
    """Of an earlier message that a mail program has put below, or else the end."""
    title = title_length(tokens)
    for at in range(title, len(tokens)):
        token = tokens[at]
        if sense(token) == QUOTE_FOLLOWS and not token & REST:
            if value(token) != HEADER and gap(token) >= DASH:
                return at
            if unmarked and gap(token) == LINE and _opens_a_header(tokens, at):
                start = _start_of_headers(tokens, at, max(title, at - LONGEST_HEADERS))
                if title < start < at:  # at the very top, they are the message's own headers
                    return start
        elif sense(token) == ATTRIBUTION and unmarked and _tells_the_time(tokens, at):
            return _line_start(tokens, at)
    return len(tokens)


@routine
def _start_of_headers(tokens: Int64s, at: int, first: int) -> int:
    while at > first and _opens_a_header(tokens, _line_start(tokens, at - 1)):
        at = _line_start(tokens, at - 1)
    return at


@routine
def _line_start(tokens: Int64s, at: int) -> int:
    start = at
    while start > max(at + 1 - LONGEST_HEADER, 0) and gap(tokens[start]) != LINE:
        start -= 1
    return start


@routine
def _opens_a_header(tokens: Int64s, at: int) -> bool:
    return at + 1 < len(tokens) and gap(tokens[at + 1]) == COLON


@routine
def _tells_the_time(tokens: Int64s, at: int) -> bool:
    """A mail program gives the day and the minute. A story about a letter does not."""
    start, end = _line_start(tokens, at), at + 1
    while end < min(len(tokens), start + LONGEST_HEADER) and gap(tokens[end]) != LINE:
        end += 1
    timed = False
    for index in range(start + 1, end):
        minutes = tokens[index] & LETTERS == 2 and gap(tokens[index]) == GLUE
        timed |= minutes and is_number(tokens[index - 1]) and is_number(tokens[index])
    return timed and end - start < LONGEST_HEADER and is_dated(tokens[start:end])


@routine
def is_reply(ours: Int64s, theirs: Int64s, gaps: Int64s) -> bool:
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
    for row in range(len(gaps)):
        i0, i1, j0, j1 = span_at(gaps, row)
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
            closing and all_marked(tokens[start:stop], FRAME) and _spoke(tokens, start)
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
