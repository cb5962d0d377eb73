"""The kind of one change. The first test in `kind_of` that fits decides."""

from firstcopy.kernels.compiling import routine
from firstcopy.matching.rules import content, limits, marks
from firstcopy.matching.rules.content import FACT, Side, has_own
from firstcopy.matching.rules.form import is_joined
from firstcopy.matching.rules.frames import headline_length
from firstcopy.matching.rules.marks import (
    SHARED,
    TITLE,
    letters_in,
    words,
)
from firstcopy.matching.rules.passages import (
    brings_nothing_new,
    is_decoration,
    is_passage,
    is_repetition,
)
from firstcopy.matching.rules.spelling import Spelling, is_mistyped, negated_by_affix
from firstcopy.matching.rules.terms import contrasts, is_value
from firstcopy.settings.differences import DIFFERENCES
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import (
    CAPITAL,
    CAPITALS,
    LETTERS,
    SENTENCE,
    STEM_LETTERS,
    gap,
    is_number,
    kind,
    stem,
)

# The kernels' codes, in the order in which they are reported. Boilerplate is a reason of its own.
NAMES = (None, *DIFFERENCES[:-3], "boilerplate", *DIFFERENCES[-3:])
(
    HARMLESS, REPLY, CORRECTION, NEGATION, FIGURE, CODE, TERM, NAME, HEADLINE, LINK, CAPTION,
    BOILERPLATE, DETAIL, ADDITION, WORDING,
) = range(len(NAMES))  # fmt: skip
DIFFERENCE_OF = [name if name in DIFFERENCES else None for name in NAMES]


@routine
def kind_of(new: Side, old: Side, spelling: Spelling, changes: int) -> int:
    """`changes` counts those of the whole event."""
    reworded = changes > limits.FEW_CHANGES
    adds_to_table = new.new & content.FIGURE != 0 and _is_in_table(new)
    if _is_masked(new, old) or _is_masked(old, new) or is_decoration(new, old):
        return HARMLESS
    if is_passage(new, old, spelling):
        if not brings_nothing_new(new):
            return FIGURE if adds_to_table else ADDITION
        return WORDING if new.words and old.words else HARMLESS
    if _negates(new, old, spelling):
        return NEGATION
    if _replaces(new, old, content.FIGURE, reworded) or adds_to_table:
        return FIGURE
    if _replaces(new, old, content.CODE, reworded) or _is_part_of_code(new, old):
        return CODE
    if _replaces_term(new, old, spelling, reworded):
        return TERM
    if _is_respelt(new, old, spelling) or _is_reordered_list(new, old):
        return WORDING
    if _is_in_headline(new, old) and _turns_headline(new, old, changes):
        return HEADLINE
    if _replaces_name(new, old, changes):
        return NAME
    if is_repetition(new, old):
        return HARMLESS
    return DETAIL if (new.has | old.has) & FACT else WORDING


@routine
def _is_masked(side: Side, other: Side) -> bool:
    """Whether XXXX stands for what the other has."""
    room = max(limits.LONGEST_SWAP, 2 * (side.end - side.start))
    return side.has == content.MASK and other.words <= room and not other.negations


@routine
def _is_tight(new: Side, old: Side) -> bool:
    return max(new.words, old.words) <= limits.LONGEST_SWAP


@routine
def _negates(new: Side, old: Side, spelling: Spelling) -> bool:
    if max(new.words, old.words) > limits.LONGEST_SWAP + 1:
        return False
    surplus = new.negations - old.negations
    for at in range(new.start, new.end):
        for token in old.part:
            if not (new.tokens[at] | token) & SHARED:
                surplus += negated_by_affix(spelling, at, token)
    return surplus != 0


@routine
def _replaces(new: Side, old: Side, role: int, reworded: bool) -> bool:
    """In a longer change, what occurs on both sides may only have been moved."""
    if not new.has & old.has & role:
        return False
    even = max(new.words, old.words) <= limits.LONGEST_SWAP * (min(new.words, old.words) + 1)
    return _is_tight(new, old) or (even and not reworded and _replaces_for_good(new, old, role))


@routine
def _replaces_for_good(new: Side, old: Side, role: int) -> bool:
    """A headline may take any word from the text."""
    elsewhere = marks.KNOWN if new.part[0] & TITLE else marks.MOVED
    return has_own(new, role, elsewhere, 0) and has_own(old, role, elsewhere, 0)


@routine
def _is_part_of_code(new: Side, old: Side) -> bool:
    """As in acme-json and acme-json-cli, or in A320 and 737."""
    side, other = (new, old) if new.has == content.CODE else (old, new)
    if side.has != content.CODE or not _is_tight(new, old):
        return False
    joined = is_joined(side.tokens, side.start) or is_joined(side.tokens, side.end)
    return joined or other.has & FACT != 0


@routine
def _is_in_table(side: Side) -> bool:
    """Among other figures, a new one is all the news there is."""
    around = side.tokens[max(side.start - limits.TABLE_REACH, 0) : side.end + limits.TABLE_REACH]
    figures = shared = 0
    for token in around:
        figures, shared = (
            figures + (is_number(token) and token & SHARED != 0),
            shared + (token & SHARED != 0),
        )
    return figures >= max(limits.TABLE_SHARE * shared, limits.LONGEST_SWAP)


@routine
def _replaces_term(new: Side, old: Side, spelling: Spelling, reworded: bool) -> bool:
    if reworded:
        return _is_tight(new, old) and contrasts(new.part, old.part)
    return contrasts(new.part, old.part) or is_value(new, old, spelling)


@routine
def _is_respelt(new: Side, old: Side, spelling: Spelling) -> bool:
    """Whether a name has lost a letter, or two have changed places. Another letter is no slip."""
    if len(new.part) != 1 or len(old.part) != 1 or (new.has | old.has) == content.WORD:
        return False
    return is_mistyped(spelling, new.start, new.part[0], old.part[0], False)


@routine
def _is_reordered_list(new: Side, old: Side) -> bool:
    """As "Alder and Birch" is of "Birch, Alder"."""
    listed = min(new.end - new.start, old.end - old.start) > 1 and not new.new | old.new
    for token in new.part:
        listed &= CAPITAL <= kind(token) <= CAPITALS or marks.means(token, marks.MINOR, marks.AND)
    return listed and new.has | old.has == content.NAME


@routine
def _is_in_headline(new: Side, old: Side) -> bool:
    if new.start > limits.LONGEST_FIRST_LINE * WORD_WIDTH and not new.tokens[new.start - 1] & TITLE:
        return False
    return 0 < headline_length(new.tokens) >= new.end and 0 < headline_length(old.tokens) >= old.end


@routine
def _turns_headline(new: Side, old: Side, changes: int) -> bool:
    """Whether the headline is now about another thing, as against being reworded."""
    length = max(
        words(new.tokens[: headline_length(new.tokens)]),
        words(old.tokens[: headline_length(old.tokens)]),
    )
    titled = new.tokens[0] & TITLE != 0
    is_name = titled and length < limits.LONGEST_NAME
    side = new if new.words else old
    named = _is_capitalised(new) and _is_capitalised(old) and changes == 1
    if not (new.words and old.words):
        listed = side.new & content.QUALIFIER != 0 or (
            side.new & content.TERM != 0 and _is_in_full(side)
        )
        numbered = titled and changes == 1 and side.new & (content.FIGURE | content.CODE) != 0
        qualifies = (side.words <= 1 and listed) or (side.words <= 2 and numbered)
        return side.new != 0 and (is_name or qualifies or (titled and named and side.words <= 1))
    swapped = new.new != 0 and old.new != 0 and changes == 1 and not _share_a_stem(new, old)
    # A subject recurs in the text, which is a second change.
    subjects = _has_subject(new) + _has_subject(old)
    swapped |= subjects == 2 or (subjects == 1 and changes == 2)
    return _is_tight(new, old) and (
        is_name or named or (swapped and _is_in_full(new) == _is_in_full(old))
    )


@routine
def _is_capitalised(side: Side) -> bool:
    capitalised = True
    for token in side.part:
        capitalised &= kind(token) == CAPITAL
    return capitalised


@routine
def _has_subject(side: Side) -> bool:
    """A name that its own event repeats, and that the other lacks."""
    return has_own(side, content.NAME, marks.KNOWN, marks.TWICE)


@routine
def _replaces_name(new: Side, old: Side, changes: int) -> bool:
    """In a reworded event names come and go. There, only a neat swap or a subject counts."""
    own, tight, reworded = new.new & old.new, _is_tight(new, old), changes > limits.FEW_CHANGES
    if own & content.CASELESS:  # without capitals, a name looks like any other word
        return tight and not reworded
    if not new.has & old.has & content.NAME or new.part[0] & old.part[0] & TITLE:
        return False
    only_names = not (new.has | old.has) & ~(content.NAME | content.QUALIFIER)
    in_full = _is_in_full(new) and _is_in_full(old)
    if reworded:
        only_opens = gap(new.part[0]) >= SENTENCE and len(new.part) == 1  # Strikingly, Notably
        replaced = only_names and not only_opens and _replaces_for_good(new, old, content.NAME)
        counts = replaced or (_has_subject(new) and _has_subject(old))
        return counts and tight and in_full and not _share_a_stem(new, old)
    if only_names and len(new.part) == len(old.part) == 1:
        return _is_letter(new) == _is_letter(old)
    return in_full and (
        (only_names and tight)
        or ((only_names or tight or changes <= 2) and own & content.NAME != 0)
    )


@routine
def _is_letter(side: Side) -> bool:
    return letters_in(side.part) == 1


@routine
def _is_in_full(side: Side) -> bool:
    """Whether it has a word of its own that is no abbreviation."""
    full = False
    for token in side.part:
        full |= token & LETTERS > limits.LONGEST_ABBREVIATION and not token & SHARED
    return full


@routine
def _share_a_stem(new: Side, old: Side) -> bool:
    for token in new.part[: limits.LONGEST_VALUE]:
        for other in old.part[: limits.LONGEST_VALUE]:
            if (
                stem(token) == stem(other)
                and token & LETTERS >= STEM_LETTERS
                and not token & SHARED
            ):
                return True
    return False
