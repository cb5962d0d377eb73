"""Excerpts and extensions: one event has the other nearly word for word."""

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.matching.rules import kinds
from firstcopy.matching.rules.figures import is_figure
from firstcopy.matching.rules.marks import FRAME, SHARED, title_length, words
from firstcopy.matching.stories.overlap import overlap_of
from firstcopy.matching.stories.pair import Changes, Pair, contradiction, count_of, shared_share
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import CAPITAL, CAPITALS, COLON, gap, kind, width

NEARLY_ALL, ALL_BUT_A_BYLINE = 0.85, 0.92
MUCH_MORE = 1.25  # times as long
RECURRING = 0.25  # of the terms of a closing passage, that the text before it must have too

# In words.
SHORTEST = 4
SHORTEST_PASSAGE = 12  # any shorter must open the other event, as a headline does
OPENING = 5  # that may go before it there
SHORTEST_STORY = 30  # any shorter is little but its headline
SHORT_NOTICE = 60
MOST_OWN = 5  # in an excerpt that is set aside, and at most an eighth of it


@routine
def inside(tokens: Int64s) -> float:
    """How much of an event is in the other. A passage may have been given a new headline."""
    text = tokens[title_length(tokens) :]
    return max(shared_share(tokens), shared_share(text) * (words(text) >= SHORTEST_PASSAGE))


@routine
def is_within(part: Int64s, whole: Int64s) -> bool:
    """Of two texts as long as each other, what is not shared has replaced something."""
    if MUCH_MORE * words(part) <= words(whole):
        return inside(part) >= NEARLY_ALL
    return shared_share(part) >= ALL_BUT_A_BYLINE


@routine
def is_passage(changes: Changes, part: Int64s, whole: Int64s) -> bool:
    """Whether the part is that of this story, and not of a template or of boilerplate."""
    length = words(part)
    if length < SHORTEST or (length < SHORTEST_PASSAGE and not _opens(whole)):
        return False
    found, (start, end, _, _) = contradiction(changes)
    # A cut may go through a word or a figure.
    at_the_cut = length >= SHORTEST_STORY and (end == 1 or start >= len(changes.ours) - 1)
    reworded = found == kinds.HEADLINE and length >= SHORTEST_STORY
    if found and found != kinds.CORRECTION and not at_the_cut and not reworded:
        return False
    # In a short notice that is otherwise the same, any other word may make it another.
    is_form = length < SHORT_NOTICE and MUCH_MORE * length > words(whole)
    if is_form and count_of(changes, kinds.WORDING) + count_of(changes, kinds.DETAIL):
        return False
    return not count_of(changes, kinds.BOILERPLATE)


@routine
def _first_shared(tokens: Int64s) -> int:
    at = 0
    while at < len(tokens) and not tokens[at] & SHARED:
        at += 1
    return at


@routine
def _opens(tokens: Int64s) -> bool:
    """Whether what is shared begins about where the headline does, or the text."""
    first, title = _first_shared(tokens), title_length(tokens)
    return words(tokens[title * (first >= title) : first]) <= OPENING


@owning_routine
def is_footer(pair: Pair) -> bool:
    """Whether they are only what closes our text, and the rest of it is about something else."""
    text = pair.ours[title_length(pair.ours) :]
    first = _first_shared(text)
    if words(text[:first]) < SHORTEST_PASSAGE or shared_share(text[first:]) < NEARLY_ALL:
        return False
    overlap = overlap_of(text[:first], text[first:], False, pair.salt)
    return overlap.shared < RECURRING * min(overlap.ours, overlap.theirs) or not overlap.shared


@routine
def adds_nothing(changes: Changes) -> bool:
    """Whether an excerpt's own words, bylines and the like apart, are as few as in "Read more"."""
    own = 0
    for token in changes.ours:
        if not token & (SHARED | FRAME):
            if is_figure(token) or (CAPITAL <= kind(token) <= CAPITALS and gap(token) < COLON):
                return False
            own += width(token)
    return own / WORD_WIDTH <= min(MOST_OWN, words(changes.ours) / 8)
