"""Terms: words that exclude each other, as members of a group or as values after a label."""

from firstcopy.kernels.compiling import Int64s, routine
from firstcopy.matching.rules import content, limits, marks
from firstcopy.matching.rules.content import Side
from firstcopy.matching.rules.marks import (
    SHARED,
    TITLE,
    breaks_before,
    sense,
    value,
)
from firstcopy.matching.rules.spelling import Spelling, is_label
from firstcopy.signing.traits import (
    LINE,
)


@routine
def contrasts(one: Int64s, other: Int64s) -> bool:
    """Each has a member of one group that the other lacks: March and April, rose and fell."""
    for listed in range(marks.CALENDAR, marks.CONTRAST + 1):
        groups = _groups(one, listed) & _groups(other, listed)
        group = 0
        while groups >> group:
            if groups >> group & 1:
                ours, theirs = _members(one, listed, group), _members(other, listed, group)
                if ours & ~theirs and theirs & ~ours:
                    return True
            group += 1
    return False


@routine
def _groups(tokens: Int64s, listed: int) -> int:
    groups = 0
    for token in tokens:
        if sense(token) == listed and not token & marks.FRAME:
            groups |= 1 << (value(token) >> marks.MEMBER_BITS)
    return groups


@routine
def _members(tokens: Int64s, listed: int, group: int) -> int:
    members = 0
    for token in tokens:
        if sense(token) == listed and value(token) >> marks.MEMBER_BITS == group:
            members |= 1 << value(token) - (group << marks.MEMBER_BITS)
    return members


@routine
def is_value(new: Side, old: Side, spelling: Spelling) -> bool:
    """Whether it replaces a short value after a label: "Condition: used", or state=paused."""
    tokens, first, end = new.tokens, new.start, new.end
    if (
        not (len(new.part) and len(old.part))
        or tokens[first] & TITLE
        or new.has & old.has & content.NAME
    ):
        return False
    while first and end - first < limits.LONGEST_VALUE and not is_label(spelling, first - 1):
        first -= 1
    while end - first < limits.LONGEST_VALUE and not _ends_value(tokens, end, spelling):
        end += 1
    labelled = first > 0 and tokens[first - 1] & SHARED != 0 and is_label(spelling, first - 1)
    return labelled and _ends_value(tokens, end, spelling)


@routine
def _ends_value(tokens: Int64s, at: int, spelling: Spelling) -> bool:
    return breaks_before(tokens, at, LINE) or (at + 1 < len(tokens) and is_label(spelling, at))
