"""Which of the similar originals an event copies, or else why it is no copy of the closest."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, owning_routine, routine
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.candidates import BY_ID, FOUND_BY, SHARED, same_tokens
from firstcopy.matching.codes import (
    BOILERPLATE,
    DIFFERS,
    END,
    EXACT,
    NEAR,
    NEW,
    REASON,
    START,
    write_row,
)
from firstcopy.matching.pool import (
    CAPPED_COMPARISONS,
    CONTENT,
    FIGURES,
    INDEX,
    PREFERENCE,
    TITLE_LENGTH,
    Pool,
    own_count,
    shingles_at,
    text_at,
    tokens_at,
)
from firstcopy.matching.rules import kinds, marks
from firstcopy.matching.rules.boilerplate import has_unrelated_headline
from firstcopy.matching.rules.comparison import (
    EVERY_DIFFERENCE,
    Text,
    compare,
    is_from_older_release,
)
from firstcopy.matching.rules.lexicon import Lexicon, annotated
from firstcopy.matching.rules.limits import LONGEST_REPLACEMENT
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.matching.rules.table import KIND
from firstcopy.matching.tokenless import stand_in
from firstcopy.signing.signed import Texts, Units

READING_CAP = 6  # similar originals whose wording is read; twice as many with the same figures
OFTEN = 2  # originals with one text under unrelated headlines, that show it to be boilerplate


class Rules(NamedTuple):
    """Of one event's scope."""

    strict_numbers: bool
    keeping: int  # a bit for each kind of change that keeps an event
    lexicon: Lexicon
    salt: int


class Wording(NamedTuple):
    """Of the batch's own events."""

    characters: Uint32s
    ends: Uint32s
    units: Units


@owning_routine
def by_wording(
    event: int, pool: Pool, count: int, wording: Wording, rules: Rules, worst: int, rows: Int64s
) -> None:
    """Fill `rows` with the originals that the event copies, of a PREFERENCE up to `worst`.

    If there are none, the first row names the closest that it resembles, and why it is no copy.
    """
    table, own, stored, _, _, _, pairs, counters, _, _ = pool
    write_row(rows[0], NEW, NOTHING, 0, kinds.HARMLESS)
    ends = wording.ends[own.token_bounds[event] : own.token_bounds[event + 1]]
    spelling = Spelling(wording.characters, ends, rules.lexicon.affixes)
    new, ours = Text(*text_at(own, stored, event)), np.empty(0, np.int64)
    copies = read = unrelated = start = end = 0
    for pair in range(count):
        other, shared = pairs[pair, INDEX], pairs[pair, SHARED]
        same_figures = table[event, FIGURES] == table[other, FIGURES]
        if pairs[pair, FOUND_BY] == BY_ID or (rules.strict_numbers and not same_figures):
            continue
        if table[other, PREFERENCE] > worst:
            continue
        if start < end and _lacks(own, stored, other, ours, start, end):
            continue  # as below, but far sooner: a template has many such
        old, same = Text(*text_at(own, stored, other)), same_tokens(table, event, other)
        same_bytes = is_from_older_release(old) and table[event, CONTENT] == table[other, CONTENT]
        exact = same and same_figures and (same_bytes or _has_same_symbols(new, old))
        found = kinds.HARMLESS
        if not exact and rules.keeping:
            if read >= len(rows) - 1 + READING_CAP * (1 + same_figures):
                counters[CAPPED_COMPARISONS] += pair == count - 1
                continue
            if not read:
                ours = annotated(new.tokens, table[event, TITLE_LENGTH], rules.lexicon.table)
                unrelated = _unrelated_headlines(ours, table, own, stored, pairs[:count])
            read, marked = read + 1, Text(ours.copy(), new.links, new.operators)
            if len(old.tokens):
                theirs = annotated(old.tokens, table[other, TITLE_LENGTH], rules.lexicon.table)
            else:
                shingles = shingles_at(own, stored, other)
                theirs = stand_in(ours, ends, wording.units, event, shingles, rules.salt)
            original = Text(theirs, old.links, old.operators)
            changes = compare(
                marked, original, spelling, rules.keeping, unrelated >= OFTEN, rules.salt
            )
            first = last = 0
            if len(changes):
                found, first, last = changes[0, KIND], changes[0, 0], changes[0, 1]
            elif not len(old.tokens) and rules.keeping & EVERY_DIFFERENCE:
                # Shingles alone cannot show that a change is harmless.
                found = kinds.WORDING if same_figures else kinds.FIGURE
            elif not marks.all_marked(marked.tokens[start:end], marks.SHARED):
                continue  # it only lacks what set the event apart from a closer original
            if found and rows[0, REASON] == NEW:
                rows[0, START], rows[0, END] = first, last
            if last and start == end and not copies:
                # With the token after it, since a template has a single word in many places.
                start, end = first - (first == last), min(last, first + LONGEST_REPLACEMENT) + 1
        if not found:
            write_row(rows[copies], EXACT if exact else NEAR, other, shared, found)
            copies += 1
            if copies == len(rows):
                break
        elif rows[0, REASON] == NEW:
            reason = BOILERPLATE if found == kinds.BOILERPLATE else DIFFERS
            write_row(rows[0], reason, other, shared, found)


@routine
def _lacks(own: Texts, stored: Texts, index: int, ours: Int64s, start: int, end: int) -> bool:
    at = index - own_count(own)
    texts, at = (own, index) if at < 0 else (stored, at)
    tokens = texts.tokens[texts.token_bounds[at] : texts.token_bounds[at + 1]]
    return len(tokens) > 0 and not marks.occurs(ours[start:end], tokens)


@routine
def _has_same_symbols(new: Text, old: Text) -> bool:
    """Links and operators are no tokens."""
    operators = old.operators[:0] if is_from_older_release(old) else old.operators
    return _are_equal(new.links, old.links) and _are_equal(new.operators, operators)


@routine
def _are_equal(one: Uint32s, other: Uint32s) -> bool:
    equal = len(one) == len(other)
    for at in range(min(len(one), len(other))):
        equal &= one[at] == other[at]
    return equal


@owning_routine
def _unrelated_headlines(
    ours: Int64s, table: Int64s, own: Texts, stored: Texts, pairs: Int64s
) -> int:
    unrelated = 0
    if len(pairs) >= OFTEN and ours[0] & marks.TITLE:
        for pair in range(min(len(pairs), READING_CAP)):
            other = pairs[pair, INDEX]
            title = tokens_at(own, stored, other)[: table[other, TITLE_LENGTH]]
            unrelated += pairs[pair, FOUND_BY] != BY_ID and has_unrelated_headline(ours, title)
    return unrelated
