"""Which of the similar originals an event copies, or else why it is no copy of the closest."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s
from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.candidates import (
    BY_ID,
    FOUND_BY,
    SHARED,
    same_tokens,
)
from firstcopy.matching.codes import (
    BOILERPLATE,
    DIFFERS,
    EXACT,
    NEAR,
    NEW,
    REASON,
    write_row,
)
from firstcopy.matching.pool import (
    CAPPED_COMPARISONS,
    FIGURES,
    PLACE,
    TITLE_LENGTH,
    Pool,
    links_at,
    own_count,
    shingles_at,
    tokens_at,
)
from firstcopy.matching.rules.boilerplate import has_unrelated_headline
from firstcopy.matching.rules.comparison import Policy, compare
from firstcopy.matching.rules.kinds import FIGURE, NO_DIFFERENCE, ONLY_BOILERPLATE
from firstcopy.matching.rules.lexicon import Lexicon, annotated
from firstcopy.matching.rules.marks import TITLE, all_shared, occurs
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.matching.tokenless import stand_in
from firstcopy.signing.shingler import Units
from firstcopy.store.columns import Texts

READING_CAP = 6  # similar originals whose wording is read; twice as many with the same figures
OFTEN = 2  # originals with one text under unrelated headlines, that show it to be boilerplate


class Rules(NamedTuple):
    threshold: float
    window: int
    compare_edits: bool
    strict_numbers: bool
    policy: Policy
    lexicon: Lexicon
    salt: int


class Wording(NamedTuple):
    """Of the batch's own events."""

    characters: Uint32s
    ends: Uint32s
    units: Units


@owning_routine
def by_wording(
    event: int, pool: Pool, count: int, wording: Wording, rules: Rules, rows: Int64s
) -> None:
    """Fill `rows` with the originals that the event copies.

    If there are none, the first row names the closest that it resembles, and why it is no copy.
    """
    table, own, stored, _, _, _, pairs, counters = pool
    write_row(rows[0], NEW, NOTHING, 0, NO_DIFFERENCE)
    ends = wording.ends[own.token_bounds[event] : own.token_bounds[event + 1]]
    spelling = Spelling(wording.characters, ends, rules.lexicon.affixes)
    our_links, ours = links_at(own, stored, event), np.empty(0, np.int64)
    copies = read = unrelated = start = end = 0
    for pair in range(count):
        other, shared = pairs[pair, PLACE], pairs[pair, SHARED]
        same_figures = table[event, FIGURES] == table[other, FIGURES]
        if pairs[pair, FOUND_BY] == BY_ID or (rules.strict_numbers and not same_figures):
            continue
        if start < end and _lacks(own, stored, other, ours, start, end):
            continue  # as below, but far sooner: a template has many such
        same = same_tokens(table, event, other)
        tokens, their_links = tokens_at(own, stored, other), links_at(own, stored, other)
        found = NO_DIFFERENCE
        if _needs_reading(same and same_figures, our_links, their_links, rules.policy):
            if read >= len(rows) - 1 + READING_CAP * (1 + same_figures):
                counters[CAPPED_COMPARISONS] += pair == count - 1
                continue
            if not read:
                ours = tokens_at(own, stored, event)
                ours = annotated(ours, table[event, TITLE_LENGTH], rules.lexicon.table)
                unrelated = _unrelated_headlines(ours, table, own, stored, pairs[:count])
            read, marked, title_length = read + 1, ours.copy(), table[other, TITLE_LENGTH]
            if len(tokens):
                theirs = annotated(tokens, title_length, rules.lexicon.table)
            else:
                shingles = shingles_at(own, stored, other)
                theirs = stand_in(ours, ends, wording.units, event, shingles, rules.salt)
            found, first, last = compare(
                marked,
                theirs,
                our_links,
                their_links,
                spelling,
                rules.policy,
                unrelated >= OFTEN,
                rules.salt,
            )
            if not found and not len(tokens) and not same_figures and rules.policy.differences:
                found = FIGURE  # as far as can be told without their tokens
            if not found and not all_shared(marked[start:end]):
                continue  # it only lacks what set the event apart from a closer original
            if found and start == end and not copies:
                start, end = first, last
        if not found:
            write_row(rows[copies], EXACT if same else NEAR, other, shared, found)
            copies += 1
            if copies == len(rows):
                break
        elif rows[0, REASON] == NEW:
            reason = BOILERPLATE if found == ONLY_BOILERPLATE else DIFFERS
            write_row(rows[0], reason, other, shared, found)


@routine
def _lacks(own: Texts, stored: Texts, place: int, ours: Int64s, start: int, end: int) -> bool:
    at = place - own_count(own)
    texts, at = (own, place) if at < 0 else (stored, at)
    tokens = texts.tokens[texts.token_bounds[at] : texts.token_bounds[at + 1]]
    return len(tokens) > 0 and not occurs(ours[start:end], tokens)


@routine
def _needs_reading(same_text: bool, ours: Uint32s, theirs: Uint32s, policy: Policy) -> bool:
    """Of the same text, only the links can differ."""
    if not same_text:
        return policy.differences or policy.boilerplate
    differ = len(ours) != len(theirs)
    for link in range(min(len(ours), len(theirs))):
        differ |= ours[link] != theirs[link]
    return policy.differences and differ


@owning_routine
def _unrelated_headlines(
    ours: Int64s, table: Int64s, own: Texts, stored: Texts, pairs: Int64s
) -> int:
    unrelated = 0
    if len(pairs) >= OFTEN and ours[0] & TITLE:
        for pair in range(min(len(pairs), READING_CAP)):
            other = pairs[pair, PLACE]
            title = tokens_at(own, stored, other)[: table[other, TITLE_LENGTH]]
            unrelated += pairs[pair, FOUND_BY] != BY_ID and has_unrelated_headline(ours, title)
    return unrelated
