"""What stands around a story and is no part of it: bylines, datelines, counters, contact lines."""

from typing import NamedTuple

from firstcopy.kernels.compiling import Int64s, routine
from firstcopy.matching.rules import limits, marks
from firstcopy.matching.rules.marks import (
    FRAME,
    FRAMING,
    SHARED,
    breaks_before,
    mark,
    means,
    sense,
    title_length,
    value,
    words,
)
from firstcopy.signing import traits
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import COLON, DASH, GLUE, LETTERS, gap, is_number, kind, width

_FARTHEST = limits.LONGEST_FRAME * WORD_WIDTH  # tokens


class _Phrase(NamedTuple):
    plain: float  # words that are no names. Where there are no capitals, half are taken for names
    names: int
    figures: int
    signs: int  # a bit for each value of a FRAMING word that it has


@routine
def mark_frames(tokens: Int64s) -> None:
    """Only the phrases that are not wholly shared are read."""
    title, (start, end) = title_length(tokens), headline_proper(tokens)
    mark(tokens[:start], FRAME)
    mark(tokens[end:title], FRAME)
    if title == len(tokens):
        return
    per_word = WORD_WIDTH // width(tokens[(title + len(tokens)) // 2])
    length = (len(tokens) - title) // per_word
    edge = per_word * min(max(length // 6, limits.LEAST_EDGE), limits.MOST_EDGE)
    at = _end_of_caseless_dateline(tokens, title)
    mark(tokens[title:at], FRAME)
    while at < len(tokens):
        opening, last = at < title + edge, at + 1
        if not tokens[at] & SHARED and (opening or at >= len(tokens) - edge):
            first, last = _phrase_around(tokens, at)
            dates = length >= limits.SHORTEST_FRAMED
            mark(tokens[first : _end_of_frame(tokens, first, last, opening, dates)], FRAME)
        at = last


@routine
def _phrase_around(tokens: Int64s, at: int) -> tuple[int, int]:
    first, last = at, at + 1
    while first > max(at - _FARTHEST, 0) and gap(tokens[first]) < DASH:
        first -= 1
    while last - at < _FARTHEST and not breaks_before(tokens, last, DASH):
        last += 1
    return first, last


@routine
def _end_of_frame(tokens: Int64s, first: int, last: int, opening: bool, dates: bool) -> int:
    """The whole phrase; or its start, where a frame runs into the story with only a colon."""
    end = last
    while end > first:
        phrase = tokens[first:end]
        leads = opening and end < len(tokens) and COLON <= gap(tokens[end]) <= DASH
        if words(phrase) <= limits.LONGEST_FRAME:
            found = _read(phrase)
            if (
                _is_credit(phrase, found)
                or _is_counter(phrase, found)
                or _is_contact(phrase, found)
            ):
                return end
            if dates and (_is_date(phrase, found) or (leads and _is_dateline(tokens, first, end))):
                return end
            if _is_label(phrase) and breaks_before(tokens, end, COLON):
                return end
        end -= 1
        while end > first and (gap(tokens[end]) < COLON or not (opening or _is_label(phrase[:1]))):
            end -= 1
    return first


@routine
def _read(phrase: Int64s) -> _Phrase:
    plain = names = figures = signs = 0
    for at, token in enumerate(phrase):
        if sense(token) == FRAMING:
            labels = at + 1 < len(phrase) and gap(phrase[at + 1]) == COLON
            signs |= (labels or value(token) != marks.CREDIT_LABEL) << value(token)
        elif is_number(token) or kind(token) in (traits.CODE, traits.CURRENCY):
            figures += 1
        elif sense(token) not in (marks.CALENDAR, marks.UNIT, marks.NUMBER_WORD, marks.SCALE):
            caseless = kind(token) == traits.CASELESS or marks.is_unspaced(token)
            plain += width(token) * (2 * (kind(token) == traits.WORD) + caseless)
            names += traits.CAPITAL <= kind(token) <= traits.CAPITALS and token & LETTERS > 1
    return _Phrase(
        plain / 2 / WORD_WIDTH + max(names - limits.MOST_NAMES, 0), names, figures, signs
    )


@routine
def _has(found: _Phrase, sign: int) -> bool:
    return bool(found.signs >> sign & 1)


@routine
def _is_credit(phrase: Int64s, found: _Phrase) -> bool:
    """By Ann Lee; RT @annlee; Source: agencies; © 2026 Example Media."""
    byline = means(phrase[0], FRAMING, marks.BYLINE) and len(phrase) > 1
    byline = byline and kind(phrase[1]) != traits.WORD and not is_dated(phrase[1:3])
    if not (byline or _has(found, marks.CREDIT) or _has(found, marks.CREDIT_LABEL)):
        return False
    only_a_year = found.figures == 1 and _has(found, marks.CREDIT)
    stamped = not found.figures or only_a_year or is_dated(phrase)
    return stamped and found.plain <= limits.PLAIN_BESIDE_CREDIT


@routine
def _is_counter(phrase: Int64s, found: _Phrase) -> bool:
    few = found.plain + found.names <= limits.PLAIN_BESIDE_COUNTER
    return few and _has(found, marks.COUNTER) and not is_dated(phrase)


@routine
def _is_contact(phrase: Int64s, found: _Phrase) -> bool:
    if not _has(found, marks.CONTACT) or found.plain > limits.PLAIN_BESIDE_CONTACT:
        return False
    digits, labelled = 0, False
    for at, token in enumerate(phrase):
        if kind(token) == traits.CURRENCY or sense(token) == marks.CALENDAR:
            return False
        digits += (token & LETTERS) * is_number(token)
        labelled |= at > 0 and gap(token) == COLON and means(phrase[at - 1], FRAMING, marks.CONTACT)
    return labelled or digits >= 7 or _has(found, marks.DOMAIN)


@routine
def _is_date(phrase: Int64s, found: _Phrase) -> bool:
    """With any other word, a date may be a deadline."""
    caseless = kind(phrase[0]) == traits.CASELESS or marks.is_unspaced(phrase[0])
    room = limits.PLAIN_BESIDE_STAMP * _has(found, marks.STAMP) + caseless
    return found.plain + found.names <= room and is_dated(phrase)


@routine
def _is_dateline(tokens: Int64s, first: int, end: int) -> bool:
    """Of a phrase that leads into the story: a place, with a date or in capitals."""
    phrase = tokens[first:end]
    found = _read(phrase)
    if is_dated(phrase):
        return found.plain <= 2 and found.names <= limits.LONGEST_PLACE
    named = kind(phrase[0]) == traits.CAPITALS and not found.plain and not found.figures
    following = kind(tokens[min(end + 1, len(tokens) - 1)])
    shouting = kind(tokens[end]) == traits.CAPITALS and following not in (
        traits.WORD,
        traits.CAPITAL,
    )
    listed = sense(phrase[-1]) != marks.PLAIN
    short = words(phrase) <= limits.LONGEST_PLACE
    return named and short and gap(tokens[end]) == DASH and not shouting and not listed


@routine
def _end_of_caseless_dateline(tokens: Int64s, start: int) -> int:
    """Of a place, a dash, an agency and a colon, if the text opens so; or else its start."""
    dashed = False
    for at in range(start + 1, min(len(tokens), start + limits.LONGEST_PLACE + 1)):
        if kind(tokens[at - 1]) != traits.CASELESS:
            break
        if dashed and gap(tokens[at]) == COLON:
            return at
        dashed |= gap(tokens[at]) == DASH
    return start


@routine
def _is_label(phrase: Int64s) -> bool:
    """BREAKING; UPDATE 2; Q and A."""
    labels = len(phrase) > 0 and not is_number(phrase[0])
    for token in phrase:
        listed = sense(token) == FRAMING and value(token) in (marks.LABEL, marks.STAMP)
        article = means(token, marks.MINOR, marks.FILLER) and len(phrase) == 1
        numbered = is_number(token) and means(phrase[0], FRAMING, marks.STAMP) and len(phrase) == 2
        labels &= listed or article or numbered or kind(token) == traits.SYMBOL
    return labels


@routine
def is_dated(phrase: Int64s) -> bool:
    named = figures = groups = 0
    for at, token in enumerate(phrase):
        named += sense(token) == marks.CALENDAR and value(token) >> marks.MEMBER_BITS != 1
        figures += is_number(token) or (
            kind(token) == traits.HAN and sense(token) >= marks.NUMBER_WORD
        )
        if not is_number(token):
            groups = 0
            continue
        joined = at > 0 and GLUE <= gap(token) <= traits.POINT and token & LETTERS in (2, 4)
        groups = groups + 1 if joined else 1
        year = token & LETTERS == 4 and 1990 <= traits.number(token) <= 2100 and figures > 2
        if groups >= 3 or year:
            return True
    return named > 0 and figures > 0


@routine
def headline_proper(tokens: Int64s) -> tuple[int, int]:
    """The bounds of the title without a label before it, and without a site's name after it."""
    length = title_length(tokens)
    start, end = min(1, length), length - 1
    while start < length and gap(tokens[start]) < COLON and not _ends_label(tokens, start):
        start += 1
    while end > 0 and gap(tokens[end]) < COLON:
        end -= 1
    affix = tokens[max(end, 0) : length]
    found = _read(affix)
    site = _has(found, marks.OUTLET) or _has(found, marks.DOMAIN)
    site &= words(affix) <= limits.LONGEST_NAME and words(tokens[:end]) >= limits.LONGEST_NAME - 1
    end = end if end > 0 and (site or _is_label(affix)) else length
    return start if start < end and _is_label(tokens[:start]) else 0, end


@routine
def _ends_label(tokens: Int64s, at: int) -> bool:
    """As in UPDATE 2-Fares fall."""
    return gap(tokens[at]) == GLUE and sense(tokens[0]) == FRAMING and not is_number(tokens[at])


@routine
def headline_length(tokens: Int64s) -> int:
    """Without a title, a short first line is the headline."""
    if tokens[0] & marks.TITLE:
        return title_length(tokens)
    for end in range(1, min(len(tokens), limits.LONGEST_FIRST_LINE * WORD_WIDTH)):
        if gap(tokens[end]) == traits.LINE:
            return end if words(tokens[:end]) <= limits.LONGEST_FIRST_LINE else 0
    return 0
