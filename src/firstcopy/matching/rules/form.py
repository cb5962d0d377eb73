"""Within a change, mark as shared what both events have in another form."""

from firstcopy.kernels.compiling import Int64s, routine
from firstcopy.matching.rules import marks
from firstcopy.matching.rules.alignment import Span
from firstcopy.matching.rules.figures import is_figure, next_figure, same_value
from firstcopy.matching.rules.limits import LONGEST_LIST, LONGEST_REPLACEMENT, LOOK_AHEAD
from firstcopy.matching.rules.marks import COMMON, REST, SHARED, alike, mark, sense, value
from firstcopy.matching.rules.spelling import (
    Spelling,
    is_cut_short,
    is_mistyped,
    negated_by_affix,
    respaced,
)
from firstcopy.signing.traits import CAPITALS, GLUE, MINUS, POINT, WORD, gap, kind


@routine
def share_other_forms(ours: Int64s, theirs: Int64s, span: Span, spelling: Spelling) -> None:
    """In order, so that two words that have changed places are still a change."""
    i, i1, j, j1 = span
    last_found = i
    for _ in range(LONGEST_LIST):
        if i >= min(i1, last_found + LONGEST_REPLACEMENT) or j >= j1:
            return
        step = 0
        for other in range(j, min(j + LOOK_AHEAD, j1)):
            step, their_step = _same_length(ours, theirs, (i, i1, other, j1), spelling)
            if step:
                mark(ours[i : i + step], SHARED)
                mark(theirs[other : other + their_step], SHARED)
                last_found, j = i + step, other + their_step
                break
        i += max(step, 1)


@routine
def _same_length(ours: Int64s, theirs: Int64s, span: Span, spelling: Spelling) -> tuple[int, int]:
    """How many tokens of each side say the same at the start of this span."""
    i, i1, j, j1 = span
    (start, end), (first, last) = next_figure(ours, i, i + 1), next_figure(theirs, j, j + 1)
    figures = start < end and first < last
    if figures and start == i and first == j and same_value(ours[i:end], theirs[j:last]):
        return end - i, last - j
    if figures and (_is_range(ours[i:i1], theirs[j:j1]) or _is_range(theirs[j:j1], ours[i:i1])):
        return (2, 3) if end - i > last - j else (3, 2)
    one, other = ours[i], theirs[j]
    if _is_same_entry(one, other):
        return _entry_length(ours, i), _entry_length(theirs, j)
    if alike(one, other):
        # Unless it is part of another figure, or of a negation in one of the two.
        negates = (sense(one) == marks.NEGATION) != (sense(other) == marks.NEGATION)
        return (0, 0) if negates or (figures and sense(one) != marks.SCALE) else (1, 1)
    step, their_step = respaced(spelling, i, i1, theirs[j:j1])
    if step:
        return step, their_step
    mistyped = _are_ordinary(ours, i, theirs, j) and is_mistyped(spelling, i, one, other, True)
    mistyped = mistyped and not negated_by_affix(spelling, i, other)
    return (1, 1) if mistyped or is_cut_short(spelling, ours, theirs, i, j) else (0, 0)


@routine
def _is_range(one: Int64s, other: Int64s) -> bool:
    """Whether they start as 11-20 and 11 to 20 do."""
    if len(one) < 2 or len(other) < 3 or gap(one[1]) != GLUE or sense(other[1]) != marks.MINOR:
        return False
    return alike(one[0], other[0]) and alike(one[1], other[2])


@routine
def _is_same_entry(one: int, other: int) -> bool:
    """Whether words.toml has them as spellings of one word: Jan and January."""
    spelt = marks.CALENDAR <= sense(one) <= marks.UNIT or (
        sense(one) == marks.NEGATION and value(one)
    )
    return bool(spelt) and not (one | other) & REST and marks.means(other, sense(one), value(one))


@routine
def _entry_length(tokens: Int64s, start: int) -> int:
    end = start + 1
    while end < len(tokens) and tokens[end] & REST:
        end += 1
    return end - start


@routine
def _are_ordinary(ours: Int64s, i: int, theirs: Int64s, j: int) -> bool:
    """A name or an identifier has no typing errors: one letter makes it another.

    Nor is either of two words a slip, if both events have both.
    """
    one, other = ours[i], theirs[j]
    common = WORD in (kind(one), kind(other)) or (one | other) & COMMON != 0
    both_listed = sense(one) != marks.PLAIN and sense(other) != marks.PLAIN
    if (
        not common
        or both_listed
        or one & other & marks.KNOWN
        or marks.NEGATION in (sense(one), sense(other))
    ):
        return False
    return not is_in_identifier(ours, i) and not is_in_identifier(theirs, j)


@routine
def is_joined(tokens: Int64s, at: int) -> bool:
    """To the token before it, by a mark and no space."""
    return 0 < at < len(tokens) and GLUE <= gap(tokens[at]) <= POINT


@routine
def is_in_identifier(tokens: Int64s, at: int) -> bool:
    """Whether a word is joined to another without a space, as in acme-yaml or os.path."""
    joined = False
    for neighbour, joint in ((at - 1, at), (at + 1, at + 1)):
        if is_joined(tokens, joint):
            token = tokens[neighbour]
            wordlike = WORD <= kind(token) <= CAPITALS or (
                is_figure(token) and kind(token) != MINUS
            )
            joined |= wordlike and not marks.means(token, marks.MINOR, marks.FILLER)
    return joined and WORD <= kind(tokens[at]) <= CAPITALS
