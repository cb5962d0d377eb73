"""What one event says in a change, once all that is shared or frame is left out."""

from typing import NamedTuple

from firstcopy.kernels.compiling import Int64s, routine
from firstcopy.matching.rules import marks
from firstcopy.matching.rules.figures import continues, is_figure
from firstcopy.matching.rules.form import is_in_identifier
from firstcopy.matching.rules.limits import LONGEST_ABBREVIATION
from firstcopy.matching.rules.marks import FRAME, KNOWN, MINOR, REST, SHARED, TITLE, means, sense
from firstcopy.signing import traits
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import COLON, LETTERS, gap, kind, width

# The roles of a token, as bits.
MASK, SYMBOL, SMALL, WORD, CASELESS, TERM, QUALIFIER, NAME, CODE, FIGURE, NEGATION = (
    1 << bit for bit in range(11)
)
FACT = NAME | CODE | FIGURE


class Side(NamedTuple):
    tokens: Int64s  # all of the event's
    start: int
    end: int
    part: Int64s  # those between the two
    has: int  # roles
    new: int  # the roles of those words that the other event lacks altogether
    words: float
    new_words: float
    negations: int


@routine
def side_of(tokens: Int64s, start: int, end: int) -> Side:
    has = new = size = new_size = negations = 0
    for at in range(start, end):
        role = _role(tokens, at)
        has, size = has | role, size + width(tokens[at]) * (role > MASK)
        if role > SMALL and not tokens[at] & KNOWN:
            new, new_size = new | role, new_size + width(tokens[at])
        negations += role == NEGATION and not tokens[at] & REST
    words, new_words = size / WORD_WIDTH, new_size / WORD_WIDTH
    return Side(tokens, start, end, tokens[start:end], has, new, words, new_words, negations)


@routine
def says_anything(tokens: Int64s, start: int, end: int) -> bool:
    while start < end and not _role(tokens, start):
        start += 1
    return start < end


@routine
def has_own(side: Side, role: int, without: int, marked: int) -> bool:
    """Whether a token has this role, none of the marks in `without`, and all those in `marked`."""
    for at in range(side.start, side.end):
        if side.tokens[at] & (without | marked) == marked and _role(side.tokens, at) & role:
            return True
    return False


@routine
def _role(tokens: Int64s, at: int) -> int:
    """0 for a token that says nothing."""
    token = tokens[at]
    if token & (SHARED | FRAME) or _is_filler(token):
        return 0
    if means(token, MINOR, marks.MASK):
        return MASK
    if sense(token) == marks.NEGATION:
        return NEGATION
    if kind(token) == traits.CODE and not traits.exponent(token) and sense(token) == marks.PLAIN:
        return FIGURE if continues(tokens, at) or continues(tokens, at + 1) else CODE
    is_date = sense(token) == marks.CALENDAR and (kind(token) != traits.WORD or token & LETTERS > 3)
    if is_figure(token) or is_date or kind(token) in (traits.CURRENCY, traits.MINUS):
        return FIGURE
    if marks.UNIT <= sense(token) <= marks.CONTRAST:
        named = kind(token) == traits.CAPITAL and gap(token) < COLON and not token & TITLE
        return (QUALIFIER if sense(token) == marks.QUALIFIER else TERM) | NAME * named
    if kind(token) == traits.SYMBOL:
        return SYMBOL
    if kind(token) == traits.WORD and token & LETTERS > 1 and is_in_identifier(tokens, at):
        return CODE
    if sense(token) == MINOR and (kind(token) != traits.CAPITALS or token & TITLE):
        return NAME if token & LETTERS == 1 and kind(token) == traits.CAPITAL else SMALL
    if traits.CAPITAL <= kind(token) <= traits.CAPITALS:
        # Any word may have a capital in a headline, or to open a sentence.
        may_be_common = gap(token) >= COLON or token & TITLE or kind(token) == traits.CAPITALS
        return WORD if may_be_common and token & marks.COMMON and token & LETTERS > 1 else NAME
    return CASELESS if kind(token) == traits.CASELESS or marks.is_unspaced(token) else WORD


@routine
def _is_filler(token: int) -> bool:
    """With a capital it may be a name, as in "zone A" and "Portland OR"."""
    if not (means(token, MINOR, marks.FILLER) or means(token, MINOR, marks.AND)):
        return False
    if token & LETTERS == 1:
        return kind(token) == traits.WORD or gap(token) >= traits.SENTENCE
    return (
        kind(token) != traits.CAPITALS or token & (marks.COMMON | TITLE) != 0 or token & LETTERS > 2
    )


@routine
def has_own_identifier(tokens: Int64s) -> bool:
    """One that the other event lacks and no writer makes up, such as os.path or a long code."""
    for at in range(1, len(tokens)):
        token = tokens[at]
        if not token & (SHARED | KNOWN | FRAME) and token & LETTERS > LONGEST_ABBREVIATION:
            dotted = gap(token) == traits.POINT and kind(token) == traits.WORD
            if _role(tokens, at) == CODE and (dotted or kind(token) == traits.CODE):
                return True
    return False
