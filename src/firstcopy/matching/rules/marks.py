"""What the rules note on their own copy of each token, above the bits that are stored."""

from firstcopy.kernels.compiling import Int64s
from firstcopy.kernels.routines import routine
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import IDENTITY, width

TITLE = 1 << 40
SHARED = 1 << 41  # in a stretch that the other event has too
# The next six are noted only on tokens that are not shared. The same word is…
KNOWN = 1 << 42  # …somewhere in the other event
MOVED = 1 << 43  # …among what the other event does not share
COMMON = 1 << 44  # …in lower case in either
PROPER = 1 << 45  # …capitalised in the middle of a sentence, in either's text
TOLD = 1 << 46  # …among what its own event's text does not share
TWICE = 1 << 47  # …more than once in its own event

# From words.toml: a sense, and a value within it. Of several tokens, all but the first are a REST.
REST = 1 << 48
SENSE_SHIFT, VALUE_SHIFT = 49, 53
(
    PLAIN, NEGATION, CORRECTION, QUOTE_FOLLOWS, ATTRIBUTION, BYLINE, CREDIT, CONTACT, ADDRESS,
    OUTLET, MINOR, CALENDAR, QUALIFIER, CONTRAST, NUMBER_WORD, SCALE,
) = range(16)  # fmt: skip
HEADER = 1  # the value of a QUOTE_FOLLOWS that only names a mail header
MEMBER_BITS = 5  # of a contrast's value. The rest are its group.


@routine
def sense(token: int) -> int:
    return token >> SENSE_SHIFT & 15


@routine
def value(token: int) -> int:
    return token >> VALUE_SHIFT


@routine
def alike(one: int, other: int) -> bool:
    return (one ^ other) & IDENTITY == 0


@routine
def words(tokens: Int64s) -> float:
    """How many words' worth they are, in any script."""
    total = 0
    for token in tokens:
        total += width(token)
    return total / WORD_WIDTH


@routine
def title_length(tokens: Int64s) -> int:
    length = 0
    while length < len(tokens) and tokens[length] & TITLE:
        length += 1
    return length


@routine
def all_shared(tokens: Int64s) -> bool:
    shared = True
    for token in tokens:
        shared &= token & SHARED != 0
    return shared


@routine
def occurs(phrase: Int64s, tokens: Int64s) -> bool:
    for start in range(len(tokens) - len(phrase) + 1):
        length = 0
        while length < len(phrase) and alike(phrase[length], tokens[start + length]):
            length += 1
        if length == len(phrase):
            return True
    return False
