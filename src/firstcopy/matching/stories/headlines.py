"""What headlines say of whether two events are one story."""

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.matching.rules.frames import headline_proper
from firstcopy.matching.rules.keywords import add, has, keyword, no_keywords
from firstcopy.matching.rules.lexicon import annotated
from firstcopy.matching.rules.marks import (
    FRAMING,
    MINOR,
    OUTLET,
    is_unspaced,
    means,
    sense,
    title_length,
    words,
)
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import (
    COLON,
    DASH,
    LETTERS,
    LINE,
    POINT,
    WORD,
    gap,
    is_number,
    kind,
    width,
)

# In words.
LONGEST = 24  # of a text that may be a headline
LONGEST_SITE = 4
SHORTEST_BESIDE_SITE = 5
LEAD = 50

ONE_HEADLINE = 0.5  # of either's keywords are in the other


@owning_routine
def without_affix(tokens: Int64s, title: int, table: Int64s) -> tuple[int, int, bool]:
    """Of an event that is only a headline, its bounds, and whether what is left out is a guess."""
    if 0 < title < len(tokens) or len(tokens) > LONGEST * WORD_WIDTH or words(tokens) > LONGEST:
        return 0, len(tokens), False
    marked = annotated(tokens, len(tokens), table)
    start, end = headline_proper(marked)
    if 0 < end - start < len(tokens):
        return start, end, False
    for at in range(len(tokens) - 1, 0, -1):
        if (
            gap(tokens[at]) == COLON
            and means(marked[at - 1], FRAMING, OUTLET)
            and at <= LONGEST_SITE
        ):
            return at, len(tokens), False
        if gap(tokens[at]) in (DASH, LINE):
            if _may_be_site(tokens[at:], tokens[:at]):
                return 0, at, True
            if _may_be_site(tokens[:at], tokens[at:]):
                return at, len(tokens), True
    return 0, len(tokens), False


@routine
def _may_be_site(affix: Int64s, headline: Int64s) -> bool:
    named, address = True, False
    for token in affix:
        named &= kind(token) != WORD and not is_number(token)
        address |= gap(token) == POINT and kind(token) == WORD
    fits = words(affix) <= LONGEST_SITE and words(headline) >= SHORTEST_BESIDE_SITE
    return fits and (named or address)


@owning_routine
def new_keyword_share(ours: Int64s, theirs: Int64s) -> float:
    """The share of our headline's keywords that their headline and lead lack."""
    end, covered = title_length(theirs), 0
    while end < len(theirs) and covered < LEAD * WORD_WIDTH:
        end, covered = end + 1, covered + width(theirs[end])
    known = _keywords(theirs[:end])
    count = lacking = 0
    first, last = headline_proper(ours)
    for at in range(first, last):
        word = keyword(ours, at)
        if word and sense(ours[at]) != MINOR:
            count, lacking = count + 1, lacking + (not has(known, word))
    return lacking / max(count, 1)


@owning_routine
def have_one_headline(ours: Int64s, theirs: Int64s) -> bool:
    one, other = ours[: title_length(ours)], theirs[: title_length(theirs)]
    return max(_share_in(one, other), _share_in(other, one)) >= ONE_HEADLINE


@owning_routine
def _share_in(headline: Int64s, other: Int64s) -> float:
    known = _keywords(other)
    count = found = 0
    for at in range(len(headline)):
        word = keyword(headline, at)
        if word:
            count, found = count + 1, found + has(known, word)
    return found / max(count, 1)


@owning_routine
def has_own_subject(ours: Int64s, theirs: Int64s) -> bool:
    """Whether our headline has a word that our text repeats and they lack altogether."""
    title = title_length(ours)
    told, known = _keywords(ours[title:]), _keywords(theirs)
    for at in range(title):
        if ours[at] & LETTERS > 3 and not is_unspaced(ours[at]) and sense(ours[at]) != MINOR:
            word = keyword(ours, at)
            if has(told, word) and not has(known, word):
                return True
    return False


@owning_routine
def _keywords(tokens: Int64s) -> Int64s:
    keywords = no_keywords()
    for at in range(len(tokens)):
        add(keywords, keyword(tokens, at))
    return keywords
