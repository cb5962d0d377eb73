"""What the rules note on their own copy of each token, above the bits that are stored."""

from firstcopy.kernels.compiling import Int64s, routine
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import (
    CAPITAL,
    HAN,
    IDENTITY,
    LETTERS,
    NARROW,
    SENTENCE,
    WORD,
    gap,
    kind,
    width,
)

TITLE = 1 << 40
SHARED = 1 << 41  # the other event has it in this place, perhaps in another form
# The rest are noted only on tokens that are not shared.
FRAME = 1 << 42  # in a byline, a counter or the like
# The same word is…
KNOWN = 1 << 43  # …somewhere in the other event
MOVED = 1 << 44  # …among what the other event does not share
COMMON = 1 << 45  # …in lower case in either
PROPER = 1 << 46  # …capitalised in the middle of a sentence, in either's text
TWICE = 1 << 47  # …more than once in its own event

# From words.toml: a sense, and a value within it. Of several tokens, all but the first are a REST.
REST = 1 << 48
SENSE_SHIFT, VALUE_SHIFT = 49, 53
(
    PLAIN, NEGATION, CORRECTION, QUOTE_FOLLOWS, ATTRIBUTION, FRAMING, MINOR,
    CALENDAR, UNIT, QUALIFIER, CONTRAST, NUMBER_WORD, SCALE,
) = range(13)  # fmt: skip
# Values: of a QUOTE_FOLLOWS, a FRAMING word, a MINOR one and a NUMBER_WORD.
HEADER = 1
BYLINE, CREDIT, CREDIT_LABEL, LABEL, STAMP, COUNTER, CONTACT, DOMAIN, OUTLET, HASH = range(1, 11)
FILLER, AND, MASK = range(1, 4)
HALF = 1023
MEMBER_BITS = 5  # of the value of a word in a group. The rest are its group.


@routine
def sense(token: int) -> int:
    return token >> SENSE_SHIFT & 15


@routine
def value(token: int) -> int:
    return token >> VALUE_SHIFT


@routine
def means(token: int, wanted_sense: int, wanted_value: int) -> bool:
    return sense(token) == wanted_sense and value(token) == wanted_value


@routine
def alike(one: int, other: int) -> bool:
    return (one ^ other) & IDENTITY == 0


@routine
def is_unspaced(token: int) -> bool:
    return NARROW <= kind(token) <= HAN


@routine
def words(tokens: Int64s) -> float:
    """How many words' worth they are, in any script."""
    total = 0
    for token in tokens:
        total += width(token)
    return total / WORD_WIDTH


@routine
def letters_in(tokens: Int64s) -> int:
    total = 0
    for token in tokens:
        total += token & LETTERS
    return total


@routine
def title_length(tokens: Int64s) -> int:
    length = 0
    while length < len(tokens) and tokens[length] & TITLE:
        length += 1
    return length


@routine
def breaks_before(tokens: Int64s, at: int, least_gap: int) -> bool:
    """The end of the text is the strongest break of all."""
    if at >= len(tokens) or gap(tokens[at]) >= least_gap:
        return True
    # A heading that has run into the text is known by the "The" that follows it.
    token, following = tokens[at], tokens[min(at + 1, len(tokens) - 1)]
    opens = means(token, MINOR, FILLER) and kind(token) == CAPITAL and kind(following) == WORD
    return opens and least_gap <= SENTENCE and not token & TITLE


@routine
def all_marked(tokens: Int64s, marks: int) -> bool:
    """Whether each has one of these marks."""
    marked = True
    for token in tokens:
        marked &= token & marks != 0
    return marked


@routine
def mark(tokens: Int64s, marks: int) -> None:
    for at in range(len(tokens)):
        tokens[at] |= marks


@routine
def occurs(phrase: Int64s, tokens: Int64s) -> bool:
    for start in range(len(tokens) - len(phrase) + 1):
        length = 0
        while length < len(phrase) and alike(phrase[length], tokens[start + length]):
            length += 1
        if length == len(phrase):
            return True
    return False
