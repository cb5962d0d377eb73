"""The one list of rules. The first that fits a pair says why the event is no copy."""

from typing import NamedTuple

from firstcopy.kernels.compiling import Int64s, Uint32s
from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.matching.rules.alignment import align, change_at, cross_refer
from firstcopy.matching.rules.boilerplate import is_boilerplate
from firstcopy.matching.rules.facts import is_swapped_figure, replaced_fact
from firstcopy.matching.rules.fields import replaced_value
from firstcopy.matching.rules.headlines import turns_otherwise
from firstcopy.matching.rules.kinds import (
    CORRECTED,
    FIGURE,
    HEADLINE,
    LINK,
    NO_DIFFERENCE,
    ONLY_BOILERPLATE,
    REPLY,
    TERM,
)
from firstcopy.matching.rules.marks import CORRECTION, SHARED, TITLE, sense, words
from firstcopy.matching.rules.replies import is_reply, mark_quoted
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.signing.links import A_FILE
from firstcopy.signing.traits import COLON, gap

# In words.
LONGEST_CAPTION = 40  # on a picture, a recording or a document
LONGEST_CAPTION_ON_A_PAGE = 16  # any longer post may carry its own short link or channel
NOTE_REACH = 20  # from either end of a text, within which a mark of correction counts anywhere


class Policy(NamedTuple):
    differences: bool
    boilerplate: bool


@owning_routine
def compare(
    ours: Int64s, theirs: Int64s, our_links: Uint32s, their_links: Uint32s, spelling: Spelling,
    policy: Policy, often_seen: bool, salt: int,
) -> tuple[int, int, int]:  # fmt: skip
    """One of kinds.py, and the bounds of our tokens that show it. It writes on both's tokens."""
    changes = align(ours, theirs)
    if policy.differences:
        if (mark_quoted(ours) | mark_quoted(theirs)) and is_reply(ours, theirs, changes):
            return REPLY, 0, 0
        correction = _mark_of_correction(ours, theirs)
        if correction >= 0:
            return CORRECTED, correction, correction + 1
        for row in range(len(changes)):
            if is_swapped_figure(ours, theirs, change_at(changes, row)):
                return FIGURE, changes[row, 0], changes[row, 1]
    if len(changes):
        cross_refer(ours, theirs, salt)
    if policy.differences:
        found, start, end = replaced_fact(ours, theirs, changes, spelling)
        if found:
            return found, start, end
        row = replaced_value(ours, theirs, changes, spelling)
        if row >= 0:
            return TERM, changes[row, 0], changes[row, 1]
        row = turns_otherwise(ours, theirs, changes, spelling)
        if row >= 0:
            return HEADLINE, changes[row, 0], changes[row, 1]
        if _is_on_another_link(ours, our_links, their_links):
            return LINK, 0, 0
    if policy.boilerplate and is_boilerplate(ours, theirs, often_seen):
        return ONLY_BOILERPLATE, 0, 0
    return NO_DIFFERENCE, 0, 0


@routine
def _mark_of_correction(ours: Int64s, theirs: Int64s) -> int:
    """Where we have one more than they do, in the headline or as a note; or else -1."""
    found, surplus = -1, 0
    for at, token in enumerate(ours):
        if sense(token) == CORRECTION:
            surplus += 1
            at_an_end = min(at, len(ours) - at) <= NOTE_REACH
            if not token & SHARED and (token & TITLE or gap(token) >= COLON or at_an_end):
                found = at
    for token in theirs[: len(theirs) * (found >= 0)]:
        surplus -= sense(token) == CORRECTION
    return found if surplus > 0 else -1


@routine
def _is_on_another_link(tokens: Int64s, ours: Uint32s, theirs: Uint32s) -> bool:
    if not len(ours) or not len(theirs):
        return False
    length = words(tokens)
    only = 0 if length <= LONGEST_CAPTION_ON_A_PAGE else A_FILE
    return length <= LONGEST_CAPTION and _lacks(ours, theirs, only) and _lacks(theirs, ours, only)


@routine
def _lacks(links: Uint32s, others: Uint32s, only: int) -> bool:
    for other in others:
        found = other & only != only
        for link in links:
            found |= link == other
        if not found:
            return True
    return False
