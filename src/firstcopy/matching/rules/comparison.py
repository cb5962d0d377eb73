"""Compare an event with an original: list every change between them, each with its kind."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, owning_routine, routine
from firstcopy.matching.rules import kinds, limits, marks
from firstcopy.matching.rules.alignment import Span, align, span_at
from firstcopy.matching.rules.boilerplate import is_boilerplate
from firstcopy.matching.rules.content import says_anything, side_of
from firstcopy.matching.rules.form import share_other_forms
from firstcopy.matching.rules.frames import mark_frames
from firstcopy.matching.rules.marks import SHARED, TITLE, sense, words
from firstcopy.matching.rules.replies import is_reply, mark_quoted
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.matching.rules.table import KIND, add_row, table_of
from firstcopy.matching.rules.vocabulary import cross_refer
from firstcopy.settings.differences import DIFFERENCES
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.operators import HASH_BITS
from firstcopy.signing.signed import A_FILE
from firstcopy.signing.traits import COLON, gap

_WHOLE: Span = (0, 0, 0, 0)  # the span of a change that no one place shows


class Text(NamedTuple):
    tokens: Int64s  # annotated: see lexicon.py. Comparing writes its marks on them
    links: Uint32s
    operators: Uint32s


def set_of_kinds(names: Iterable[str]) -> int:
    return sum(1 << kinds.NAMES.index(name) for name in set(names))


def kinds_that_keep(settings: EngineSettings) -> int:
    names = {*DIFFERENCES} - {*settings.allowed} if settings.differences == "keep" else set()
    return set_of_kinds([*names, *["boilerplate"] * (settings.boilerplate == "on")])


BOILERPLATE_ONLY = set_of_kinds(["boilerplate"])
EVERY_DIFFERENCE = set_of_kinds(DIFFERENCES)


@owning_routine
def compare(
    new: Text, old: Text, spelling: Spelling, wanted: int, often_seen: bool, salt: int
) -> Int64s:
    """The rows of the table of changes whose kinds are `wanted`, the deciding one first."""
    ours, theirs = new.tokens, old.tokens
    runs, gaps = align(ours, theirs)
    table, count = table_of(ours, theirs, gaps, len(kinds.NAMES))
    if count:
        mark_frames(ours)
        mark_frames(theirs)
        cross_refer(ours, theirs, salt)
    replies = (mark_quoted(ours) | mark_quoted(theirs)) and is_reply(ours, theirs, gaps)
    own_words = wanted & BOILERPLATE_ONLY and count and is_boilerplate(ours, theirs, often_seen)
    found_any = _give_kinds(ours, theirs, table[:count], spelling)

    own = _first_of_our_own(table[:count])
    correction, operator = _mark_of_correction(ours, theirs), _other_operator(new, old, runs)
    for found, span, applies in (
        (kinds.REPLY, own, bool(replies)),
        (kinds.CORRECTION, (correction, correction + 1, 0, 0), correction >= 0),
        (kinds.CODE, operator, operator != _WHOLE),
        (kinds.LINK, _WHOLE, _has_other_link(new, old)),
        (kinds.CAPTION, _WHOLE, _is_caption_on_another(new, old)),
        (kinds.BOILERPLATE, own, bool(own_words) and found_any),
    ):
        if applies:
            count = add_row(table, count, span, found)
    return _by_kind(table[:count], wanted)


@routine
def _give_kinds(ours: Int64s, theirs: Int64s, table: Int64s, spelling: Spelling) -> bool:
    """Gives whether any change is not harmless."""
    changes, found = 0, False
    for row in range(len(table)):
        i0, i1, j0, j1 = span_at(table, row)
        share_other_forms(ours, theirs, (i0, i1, j0, j1), spelling)
        changes += says_anything(ours, i0, i1) or says_anything(theirs, j0, j1)
    for row in range(len(table)):
        i0, i1, j0, j1 = span_at(table, row)
        new, old = side_of(ours, i0, i1), side_of(theirs, j0, j1)
        table[row, KIND] = kinds.kind_of(new, old, spelling, changes)
        found |= table[row, KIND] != kinds.HARMLESS
    return found


@routine
def _first_of_our_own(table: Int64s) -> Span:
    for row in range(len(table)):
        if table[row, KIND] and table[row, 0] < table[row, 1]:
            return span_at(table, row)
    return _WHOLE


@owning_routine
def _by_kind(table: Int64s, wanted: int) -> Int64s:
    rows, count = np.empty((len(table), KIND + 1), np.int64), 0
    for found in range(len(kinds.NAMES)):
        for row in range(len(table) if wanted >> found & 1 else 0):
            if table[row, KIND] == found:
                count = add_row(rows, count, span_at(table, row), found)
    return rows[:count]


@routine
def _mark_of_correction(ours: Int64s, theirs: Int64s) -> int:
    """Where we have one more than they do, in the headline or as a note; or else -1."""
    found, surplus = -1, 0
    for at, token in enumerate(ours):
        if sense(token) == marks.CORRECTION:
            surplus += 1
            at_an_end = min(at, len(ours) - at) <= limits.NOTE_REACH
            if not token & SHARED and (token & TITLE or gap(token) >= COLON or at_an_end):
                found = at
    if found >= 0:
        for token in theirs:
            surplus -= sense(token) == marks.CORRECTION
    return found if surplus > 0 else -1


@routine
def is_from_older_release(text: Text) -> bool:
    """Its entry has no operators, and links only if it is short."""
    return len(text.operators) == 1 and text.operators[0] == 0


@owning_routine
def _other_operator(new: Text, old: Text, runs: Int64s) -> Span:
    """The first two shared tokens that have another operator between them."""
    if len(new.operators) or len(old.operators):
        ours, theirs = _by_index(new), _by_index(old)
        for run in range(len(runs)):
            for step in range(1, runs[run, 2]):
                i, j = runs[run, 0] + step, runs[run, 1] + step
                if ours[i] != theirs[j]:
                    return i - 1, i + 1, j - 1, j + 1
    return _WHOLE


@owning_routine
def _by_index(text: Text) -> Uint32s:
    operators = np.zeros(len(text.tokens), np.uint32)
    for operator in text.operators:
        if operator >> HASH_BITS < len(operators):
            operators[operator >> HASH_BITS] = operator & (1 << HASH_BITS) - 1
    return operators


@routine
def _has_other_link(new: Text, old: Text) -> bool:
    """A link that is only added is harmless, if the original is known to have none."""
    return (len(old.links) > 0 or is_from_older_release(old)) and _lacks(old.links, new.links, 0)


@routine
def _is_caption_on_another(new: Text, old: Text) -> bool:
    if not len(new.links) or not len(old.links):
        return False
    length = words(new.tokens)
    only = 0 if length <= limits.LONGEST_CAPTION_ON_A_PAGE else A_FILE
    replaced = _lacks(new.links, old.links, only) and _lacks(old.links, new.links, only)
    return length <= limits.LONGEST_CAPTION and replaced


@routine
def _lacks(links: Uint32s, others: Uint32s, only: int) -> bool:
    """Whether one of the others is missing, of those that have the bits in `only`."""
    for other in others:
        found = other & only != only
        for link in links:
            found |= link == other
        if not found:
            return True
    return False
