"""Whether a headline has lost the word that it turns on, as against being reworded."""

from firstcopy.kernels.compiling import Int64s
from firstcopy.kernels.routines import routine
from firstcopy.matching.rules.alignment import FEW_CHANGES, LONGEST_SWAP, change_at
from firstcopy.matching.rules.asides import is_aside, is_dated
from firstcopy.matching.rules.figures import is_figure
from firstcopy.matching.rules.keywords import is_unspaced
from firstcopy.matching.rules.marks import (
    CALENDAR,
    COMMON,
    CONTRAST,
    KNOWN,
    MINOR,
    MOVED,
    PLAIN,
    PROPER,
    QUALIFIER,
    SHARED,
    TITLE,
    TOLD,
    occurs,
    sense,
    title_length,
    value,
    words,
)
from firstcopy.matching.rules.spelling import Spelling, is_mistyped, is_respaced
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import (
    BLANK,
    CAPITAL,
    CAPITALS,
    CODE,
    COLON,
    DASH,
    GLUE,
    LETTERS,
    LINE,
    STEM_LETTERS,
    UNKNOWN,
    WORD,
    gap,
    is_number,
    kind,
    stem,
)

# In words.
LONGEST_FIRST_LINE = 20  # that passes for the headline of an event without a title
LONGEST_NAME = 5
LONGEST_WITH_A_QUALIFIER = 4  # a headline in which any added word matters: Senior Baker


@routine
def turns_otherwise(ours: Int64s, theirs: Int64s, changes: Int64s, spelling: Spelling) -> int:
    """The row of the change in which it does, or else -1."""
    our_end, their_end = headline_length(ours), headline_length(theirs)
    if not our_end or not their_end:
        return -1
    # A title of a few words is a name, as of a job or a product, whatever was done to the text.
    longer = max(words(ours[:our_end]), words(theirs[:their_end]))
    reworded = len(changes) > FEW_CHANGES and not (ours[0] & TITLE and longer <= LONGEST_NAME)
    slight = len(changes) < FEW_CHANGES and _longest(ours, theirs, changes) <= LONGEST_FIRST_LINE
    turn, count, our_words, their_words = -1, 0, 0.0, 0.0
    for row in range(len(changes)):
        i0, i1, j0, j1 = change_at(changes, row)
        if i1 > our_end or j1 > their_end or is_aside(ours, i0, i1) or is_aside(theirs, j0, j1):
            continue
        if is_respaced(spelling, i0, i1, theirs[j0:j1]) or _has_unknown(theirs[j0:j1]):
            continue
        swap = max(i1 - i0, j1 - j0) == 1
        if _has_subject(ours, i0, i1, theirs, swap) and _has_subject(theirs, j0, j1, ours, swap):
            return row
        our_words, their_words = our_words + words(ours[i0:i1]), their_words + words(theirs[j0:j1])
        count += 1
        if reworded:
            continue
        if slight and _echo(ours, i0, i1, theirs) + _echo(theirs, j0, j1, ours) > 1:
            return row
        if i0 == i1 or j0 == j1:
            fuller, other = (ours, theirs) if j0 == j1 else (theirs, ours)
            start, end = (i0, i1) if j0 == j1 else (j0, j1)
            if _has_code(fuller[start:end]) or _is_note(fuller, start, end, other):
                return row
            headline = fuller[: headline_length(fuller)]
            turns = _qualifies(headline, start, end, other, len(changes) == 1)
        else:
            turns = _is_swap(ours, i0, i1, theirs, j0, j1, spelling, len(changes) == 1)
        turn = row if turns else turn
    most = LONGEST_SWAP * (2 if is_unspaced(ours[0]) else 1)
    return turn if count == 1 and max(our_words, their_words) <= most else -1


@routine
def _longest(ours: Int64s, theirs: Int64s, changes: Int64s) -> float:
    longest = 0.0
    for row in range(len(changes)):
        i0, i1, j0, j1 = change_at(changes, row)
        longest = max(longest, words(ours[i0:i1]), words(theirs[j0:j1]))
    return longest


@routine
def _echo(tokens: Int64s, start: int, end: int, other: Int64s) -> int:
    """Whether the text has changed with the title: "… (drawings)", "This set has the drawings".

    It counts twice if the other event lacks the word, and not at all if the text only repeats
    the title.
    """
    length = title_length(tokens)
    text, echo = tokens[length:], 0
    if start == end or end > length:
        return 0
    if is_unspaced(tokens[start]):
        phrase = tokens[start : min(end, start + LONGEST_SWAP)]
        echo = 2 * (len(phrase) > 1 and occurs(phrase, text) and not occurs(phrase, other))
    for token in tokens[start:end]:
        word = WORD <= kind(token) <= CODE and token & LETTERS > 2 and sense(token) != MINOR
        if word and not token & MOVED and (token & TOLD or _is_inflected(token, text)):
            echo = max(echo, 1 if token & KNOWN else 2)
    return 0 if not echo or occurs(tokens[: min(length, LONGEST_FIRST_LINE)], text) else echo


@routine
def _is_inflected(word: int, text: Int64s) -> bool:
    """Whether the text's own words have it with another ending."""
    found = False
    for token in text[: len(text) * (word & LETTERS >= STEM_LETTERS)]:
        found |= not token & (SHARED | KNOWN) and stem(token) == stem(word)
    return found


@routine
def _has_code(tokens: Int64s) -> bool:
    """A model or a variant that the other event does not mention, such as A3 or 32bit."""
    found = False
    for token in tokens:
        found |= kind(token) == CODE and sense(token) == PLAIN and token & (TITLE | KNOWN) == TITLE
    return found


@routine
def _is_note(tokens: Int64s, start: int, end: int, other: Int64s) -> bool:
    """An added ending that names a part or a variant, "… (spares)", over a text that has grown."""
    return (
        start > 0
        and end == title_length(tokens)
        and gap(tokens[start]) >= COLON
        and not _may_be_a_stamp(tokens, start, end)
        and _says(tokens, start, end, other, 2)
        and _text_gains_words(tokens, end)
    )


@routine
def _may_be_a_stamp(tokens: Int64s, start: int, end: int) -> bool:
    """What a site adds to any headline: a date, or its name after a dash."""
    name = start > 0 and gap(tokens[start]) >= DASH
    for token in tokens[start:end]:
        name &= kind(token) != WORD
    return name or is_dated(tokens[start:end])


@routine
def _text_gains_words(tokens: Int64s, start: int) -> bool:
    for end in range(start, len(tokens) + 1):
        if end == len(tokens) or tokens[end] & SHARED:
            if words(tokens[start:end]) >= LONGEST_SWAP and not is_aside(tokens, start, end):
                return True
            start = end + 1
    return False


@routine
def headline_length(tokens: Int64s) -> int:
    if tokens[0] & TITLE:
        return title_length(tokens)
    for end in range(1, min(len(tokens), LONGEST_FIRST_LINE * WORD_WIDTH)):
        if gap(tokens[end]) == LINE:
            return end if words(tokens[:end]) <= LONGEST_FIRST_LINE else 0
    return 0


@routine
def _has_unknown(tokens: Int64s) -> bool:
    found = False
    for token in tokens:
        found |= kind(token) == UNKNOWN
    return found


@routine
def _has_subject(tokens: Int64s, start: int, end: int, other: Int64s, swap: bool) -> bool:
    """A word that its own text repeats, and that the other event lacks altogether."""
    for at in range(start, min(end, start + LONGEST_FIRST_LINE)):
        token = tokens[at]
        named = swap or token & (PROPER | COMMON) == PROPER
        if token & TITLE and token & TOLD and named and _says(tokens, at, at + 1, other, 3):
            return not is_unspaced(token)
    return False


@routine
def _is_swap(
    ours: Int64s, i0: int, i1: int, theirs: Int64s, j0: int, j1: int, spelling: Spelling,
    only_change: bool,
) -> bool:  # fmt: skip
    for at in range(i0, i1):
        for token in theirs[j0:j1]:
            listed = sense(token) > MINOR and sense(token) == sense(ours[at])
            same = listed and value(token) == value(ours[at])
            if same or is_mistyped(spelling, at, ours[at], token):
                return False
    letter_for_letter = i1 - i0 == j1 - j0 == 1 and kind(ours[i0]) == kind(theirs[j0]) == CAPITAL
    least = 1 if letter_for_letter else 2
    we_say, they_say = _says(ours, i0, i1, theirs, least), _says(theirs, j0, j1, ours, least)
    # The text may name both, or the one place for both: a head office, say.
    we_name, they_name = _is_proper(ours[i0:i1]), _is_proper(theirs[j0:j1])
    names = _is_capitalised(ours[i0:i1]) and _is_capitalised(theirs[j0:j1])
    return (we_say and they_say) or (
        names and only_change and (we_say or they_say or (we_name and they_name))
    )


@routine
def _is_proper(tokens: Int64s) -> bool:
    proper = False
    for token in tokens:
        proper |= token & PROPER != 0
    return proper


@routine
def _is_capitalised(tokens: Int64s) -> bool:
    capitalised = True
    for token in tokens:
        capitalised &= kind(token) == CAPITAL
    return capitalised


@routine
def _qualifies(headline: Int64s, start: int, end: int, other: Int64s, only_change: bool) -> bool:
    """Whether an added word makes it another thing. Of labels, only one such as SOLD does."""
    added, titled = headline[start:end], headline[0] & TITLE != 0
    turns = len(added) == 1 and sense(added[0]) == CONTRAST and added[0] & LETTERS > 3
    listed = figure = False
    for token in added:
        listed |= sense(token) == QUALIFIER
        figure |= is_number(token) and not token & KNOWN
    after = gap(headline[end]) if end < len(headline) else BLANK
    if start or (after < COLON and after != GLUE):
        named = figure or (only_change and _is_capitalised(added))
        variant = named and not _may_be_a_stamp(headline, start, end)
        turns |= listed or (titled and (variant or words(headline) <= LONGEST_WITH_A_QUALIFIER))
    return turns and _says(headline, start, end, other, 2)


@routine
def _says(tokens: Int64s, start: int, end: int, other: Int64s, least: int) -> bool:
    """Whether they hold a word that the other event lacks, in any form."""
    if is_unspaced(tokens[start]):
        # One character is seldom a word, so it is looked for with its neighbour.
        return not occurs(tokens[start : max(end, start + 2)], other)
    for token in tokens[start:end]:
        wordy = WORD <= kind(token) <= CAPITALS and token & LETTERS >= least
        telling = sense(token) == PLAIN or sense(token) >= CALENDAR or least == 1
        if not (token & (KNOWN | SHARED)) and ((wordy and telling) or is_figure(token)):
            related = False
            for theirs in other[: len(other) * (token & LETTERS >= STEM_LETTERS)]:
                related |= stem(theirs) == stem(token)
            if not related:
                return True
    return False
