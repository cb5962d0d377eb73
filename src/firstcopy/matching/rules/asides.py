"""What stands around a story and is no part of it: bylines, datelines, counters, contact lines."""

from firstcopy.kernels.compiling import Int64s
from firstcopy.kernels.routines import routine
from firstcopy.matching.rules.marks import (
    ADDRESS,
    ATTRIBUTION,
    BYLINE,
    CALENDAR,
    CONTACT,
    CREDIT,
    MEMBER_BITS,
    NUMBER_WORD,
    OUTLET,
    PLAIN,
    TITLE,
    sense,
    title_length,
    value,
    words,
)
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import (
    BLANK,
    CAPITAL,
    CAPITALS,
    CASELESS,
    COLON,
    COMMA,
    DASH,
    GLUE,
    HAN,
    LETTERS,
    LINE,
    NARROW,
    POINT,
    WORD,
    gap,
    is_number,
    kind,
    number,
    width,
)

# In words.
LEAST_EDGE, MOST_EDGE = 20, 70  # of a text, at either end; between these, a sixth of it
LONGEST = 25
PLAIN_BESIDE_CREDIT = 4  # words that are neither names nor figures
PLAIN_BESIDE_COUNTER = 2
PLAIN_BESIDE_CONTACT = 9
LONGEST_DATELINE = 5  # that has no date
MOST_NAMES = 6  # more capitals than that are a way of writing, as in a headline
SHORTEST_WITH_AFFIX = 4  # a headline
FARTHEST = LONGEST * WORD_WIDTH  # tokens


@routine
def is_aside(tokens: Int64s, start: int, end: int) -> bool:
    """Whether these tokens lie wholly in such phrases."""
    if start == end:
        return False
    if _in_address(tokens, start) and _in_address(tokens, end - 1):
        return True
    if tokens[start] & TITLE:
        return is_affix(tokens, start, end)
    title = title_length(tokens)
    share = (len(tokens) - title) * width(tokens[start]) / WORD_WIDTH / 6
    edge = min(max(share, LEAST_EDGE), MOST_EDGE)
    reach = MOST_EDGE * WORD_WIDTH + 1
    opening = words(tokens[title : min(start, title + reach)]) <= edge
    if not opening and words(tokens[end : end + reach]) > edge:
        return False
    if opening and _is_caseless_dateline(tokens, title, end):
        return True
    while start < end:
        first, last = _phrase(tokens, start, DASH)
        if not _is_aside_phrase(tokens[first:last], opening) and not (
            opening and start == first and _is_place(tokens, first, last, title)
        ):
            # A dateline may run into the story with no more than a colon or a bracket.
            last = _phrase(tokens, start, COLON)[1]
            if not (opening and last < len(tokens) and _is_aside_phrase(tokens[first:last], True)):
                return False
        start = last
    return True


@routine
def _phrase(tokens: Int64s, at: int, ended_by: int) -> tuple[int, int]:
    first, last = at, at + 1
    while first > max(at - FARTHEST, 0) and gap(tokens[first]) < DASH:
        first -= 1
    while last < len(tokens) and last - at < FARTHEST and gap(tokens[last]) < ended_by:
        last += 1
    return first, last


@routine
def _in_address(tokens: Int64s, at: int) -> bool:
    """Of a link where the scheme reads those as words, of a site, or of a mailbox."""
    for step in (-1, 1):
        place = at
        while abs(place - at) < FARTHEST:
            if sense(tokens[place]) == ADDRESS and (place != at or gap(tokens[at]) == POINT):
                return True
            joint = max(place, place + step)
            if joint == len(tokens) or not GLUE <= gap(tokens[joint]) <= POINT:
                break
            place += step
            if kind(tokens[place]) < WORD and kind(tokens[place]) >= NARROW:
                break
    return False


@routine
def _is_aside_phrase(phrase: Int64s, opening: bool) -> bool:
    if words(phrase) > LONGEST:
        return False
    plain = caseless = names = figures = credit = contact = in_prose = 0
    for at, token in enumerate(phrase):
        meaning = sense(token)
        credit += meaning in (CREDIT, ATTRIBUTION)
        # "Comments close on 3 March" is no counter.
        in_prose += meaning == CREDIT and at + 1 < len(phrase) and _is_prose(phrase[at + 1])
        contact += meaning == CONTACT or (meaning == ADDRESS and gap(token) == POINT)
        figures += is_number(token)
        if not BYLINE <= meaning <= OUTLET and meaning != CALENDAR and meaning != NUMBER_WORD:
            plain += width(token) * (kind(token) == WORD)
            names += CAPITAL <= kind(token) <= CAPITALS and token & LETTERS > 1
            caseless += width(token) * (NARROW <= kind(token) <= CASELESS and kind(token) != WORD)
    # Where there are no capitals, half of the words may be names.
    plain_words = (plain + caseless / 2) / WORD_WIDTH + max(names - MOST_NAMES, 0)
    dated = is_dated(phrase)
    if contact or _has_phone_number(phrase):
        return plain_words <= (PLAIN_BESIDE_CONTACT if contact else 1)
    if credit > in_prose * (figures > 0) or (sense(phrase[0]) == BYLINE and (dated or not figures)):
        counter = figures and not dated and not caseless
        return plain_words <= (PLAIN_BESIDE_COUNTER if counter else PLAIN_BESIDE_CREDIT)
    if not opening:
        return dated and _only_date(phrase)
    few_plain = plain_words <= (PLAIN_BESIDE_CREDIT if caseless else 1)
    return dated and names <= MOST_NAMES - 2 and few_plain


@routine
def _is_prose(token: int) -> bool:
    return kind(token) == WORD and gap(token) == BLANK and not BYLINE <= sense(token) <= CALENDAR


@routine
def _is_place(tokens: Int64s, first: int, last: int, title: int) -> bool:
    """A dateline without a date: a few names, a dash, and then the story."""
    if last + 1 >= len(tokens) or gap(tokens[last]) != DASH or words(tokens[first:last]) > 4:
        return False
    named = kind(tokens[first]) == CAPITALS or first == title
    for token in tokens[first:last]:
        named &= NARROW <= kind(token) <= CAPITALS and kind(token) != WORD
    return named and (kind(tokens[last]) != CAPITALS or kind(tokens[last + 1]) != CAPITALS)


@routine
def _is_caseless_dateline(tokens: Int64s, title: int, end: int) -> bool:
    """Whether the text opens with a place, a dash and an agency, which reach to `end`."""
    dashed = False
    for at in range(title + 1, min(len(tokens), title + LONGEST_DATELINE + 1)):
        if kind(tokens[at - 1]) != CASELESS:
            break
        dashed |= gap(tokens[at]) == DASH
        if dashed and at >= end and gap(tokens[at]) >= COLON:
            return True
    return False


@routine
def _only_date(phrase: Int64s) -> bool:
    """At the end of a text, a date with a label may be a deadline."""
    only = True
    for token in phrase:
        only &= not WORD <= kind(token) <= CAPITAL or sense(token) == CALENDAR
    return only


@routine
def is_dated(phrase: Int64s) -> bool:
    named = figures = groups = 0
    for at, token in enumerate(phrase):
        named += sense(token) == CALENDAR and value(token) >> MEMBER_BITS != 1
        figures += is_number(token) or (kind(token) == HAN and sense(token) >= NUMBER_WORD)
        if not is_number(token):
            groups = 0
            continue
        joined = at > 0 and GLUE <= gap(token) <= POINT and token & LETTERS != 3
        groups = groups + 1 if joined else 1
        year = token & LETTERS == 4 and 1990 <= number(token) <= 2100 and figures > 1
        if groups >= 3 or year:
            return True
    return named > 0 and figures > 0


@routine
def _has_phone_number(phrase: Int64s) -> bool:
    digits = groups = 0
    for token in phrase:
        if not is_number(token) or gap(token) == COMMA or gap(token) == POINT:
            digits = groups = 0
        if is_number(token):
            digits, groups = digits + (token & LETTERS), groups + 1
            if digits >= 7 and groups > 1 and gap(token) == GLUE and token & LETTERS > 1:
                return digits != 8 or groups != 2  # not a span of years
    return False


@routine
def is_affix(tokens: Int64s, start: int, end: int) -> bool:
    """Whether they lie in a label before a headline, or in a site's name before or after it."""
    length = title_length(tokens)
    first, last = start, min(end, length)
    while first and gap(tokens[first]) < COLON:
        first -= 1
    while last < length and gap(tokens[last]) < COLON and not _ends_label(tokens, last):
        last += 1
    if (first > 0) == (last < length):
        return False
    named = False
    for token in tokens[first:last]:
        named |= CREDIT <= sense(token) <= OUTLET and sense(token) != CONTACT
    rest = words(tokens[:length]) - words(tokens[first:last])
    piped = gap(tokens[first if first else last]) == LINE and sense(tokens[start]) == PLAIN
    return (named and rest > 0 and words(tokens[first:last]) <= 5) or (
        piped and rest >= SHORTEST_WITH_AFFIX and not is_number(tokens[start])
    )


@routine
def _ends_label(tokens: Int64s, at: int) -> bool:
    """As in UPDATE 2-Fares fall."""
    return gap(tokens[at]) == GLUE and is_number(tokens[at - 1]) and sense(tokens[0]) == CREDIT


@routine
def headline_proper(tokens: Int64s) -> tuple[int, int]:
    """The bounds of the title without such an affix at its end, or else at its start."""
    start, end = 0, title_length(tokens)
    if end and is_affix(tokens, end - 1, end):
        end -= 1
        while end and gap(tokens[end]) < COLON:
            end -= 1
    elif end and is_affix(tokens, 0, 1):
        start = 1
        while start < end and gap(tokens[start]) < COLON and not _ends_label(tokens, start):
            start += 1
    return start, end
