"""Whether a change cuts or adds a passage, as against changing a sentence."""

from firstcopy.kernels.compiling import routine
from firstcopy.matching.rules import content, limits, marks
from firstcopy.matching.rules.content import Side
from firstcopy.matching.rules.marks import TITLE, breaks_before, words
from firstcopy.matching.rules.spelling import Spelling, closing_points
from firstcopy.matching.rules.table import is_short
from firstcopy.signing.traits import BLANK, COLON, GLUE, LETTERS, SENTENCE, WORD, gap, kind

_TELLING = content.FACT | content.TERM | content.QUALIFIER | content.NEGATION


@routine
def is_decoration(new: Side, old: Side) -> bool:
    """Nothing is left of it; or one has a pictograph or a stray letter beside a sentence.

    So too if one ends in hashtags, where the other has none.
    """
    if new.has and old.has:
        return False
    side = new if new.has else old
    if not side.has:
        return True
    first = side.tokens[side.start]
    stray = side.end - side.start == 1 and kind(first) == WORD and first & LETTERS == 1
    opens = breaks_before(side.tokens, side.start, SENTENCE)
    closes = breaks_before(side.tokens, side.end, SENTENCE) and gap(first) == BLANK
    tags = side.end == len(side.tokens) and _are_hashtags(side)
    return (side.has == content.SYMBOL and (opens or closes)) or (stray and opens) or tags


@routine
def _are_hashtags(side: Side) -> bool:
    tags = not side.has & (content.FIGURE | content.TERM | content.NEGATION)
    for token in side.part:
        tags &= gap(token) == GLUE or marks.means(token, marks.FRAMING, marks.HASH)
    return tags and marks.means(side.tokens[side.start], marks.FRAMING, marks.HASH)


@routine
def is_passage(new: Side, old: Side, spelling: Spelling) -> bool:
    if new.tokens[0] & old.tokens[0] & TITLE and (_is_in_title(new) or _is_in_title(old)):
        return _is_kicker(new, old) or _is_kicker(old, new)
    if not (is_short(new.part) and is_short(old.part)):
        return True
    if _breaks_off(new, spelling):
        return True
    if not (new.has and old.has):
        return _stands_alone(new if new.has else old)
    at_the_end = new.end == len(new.tokens) and old.end == len(old.tokens)
    long = min(new.words, old.words) > limits.LONGEST_SWAP
    return at_the_end and long and _is_bounded(new, SENTENCE) and _is_bounded(old, SENTENCE)


@routine
def brings_nothing_new(side: Side) -> bool:
    return not side.new & _TELLING and side.new_words <= limits.NEW_WORDS * side.words


@routine
def is_repetition(new: Side, old: Side) -> bool:
    """Whether one has a few more words here, all of which the other has elsewhere.

    In a headline or a short text, every word counts.
    """
    side, other = (new, old) if new.has else (old, new)
    if other.has or not marks.all_marked(other.part, marks.SHARED) or _is_in_title(side):
        return False
    repeated = side.has > content.SMALL and not side.new and not side.has & _TELLING & ~content.NAME
    return repeated and min(words(new.tokens), words(old.tokens)) >= limits.SHORTEST_FRAMED


@routine
def _is_in_title(side: Side) -> bool:
    return side.start < side.end and side.tokens[side.start] & TITLE != 0


@routine
def _is_bounded(side: Side, least_gap: int) -> bool:
    starts = breaks_before(side.tokens, side.start, least_gap)
    return starts and breaks_before(side.tokens, side.end, least_gap)


@routine
def _breaks_off(new: Side, spelling: Spelling) -> bool:
    """Whether our text ends here in dots; or, if it is long, without a full stop."""
    if new.has or new.end < len(new.tokens):
        return False
    points = closing_points(spelling, new.end - 1)
    return points > 1 or (not points and words(new.tokens) >= limits.SHORTEST_TRUNCATED)


@routine
def _stands_alone(side: Side) -> bool:
    """Whether it is whole sentences, or a clause. A name by itself is an item of a list."""
    at_an_end = not side.start or side.end == len(side.tokens)
    length, telling = words(side.part), side.has & _TELLING != 0
    if _is_bounded(side, SENTENCE):
        return at_an_end or not telling or length >= limits.SHORTEST_PASSAGE
    if length < limits.SHORTEST_CLAUSE:
        return False
    return not telling or (_is_bounded(side, COLON) and not side.negations)


@routine
def _is_kicker(side: Side, other: Side) -> bool:
    """Whether one has a few words before a headline that is a whole sentence in both."""
    listed = side.has & (content.TERM | content.QUALIFIER | content.NEGATION)
    if side.start or other.end or listed or side.end == len(side.tokens):
        return False
    headline = other.tokens[: marks.title_length(other.tokens)]
    in_lower_case = 0
    for token in headline:
        in_lower_case += kind(token) == WORD
    opens = gap(side.tokens[side.end]) >= COLON or kind(side.tokens[side.end]) != WORD
    return opens and in_lower_case > 1 and words(headline) >= limits.LONGEST_NAME
