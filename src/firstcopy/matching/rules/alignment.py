"""Line two events' tokens up: mark what they share, and list what one has in the other's place.

It is greedy, so that it takes linear time, and it follows passages that were moved.
"""

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s
from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.matching.rules.marks import (
    COMMON,
    KNOWN,
    MOVED,
    PROPER,
    SHARED,
    TITLE,
    TOLD,
    TWICE,
    title_length,
)
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import (
    BLANK,
    CAPITAL,
    IDENTITY,
    KIND_SHIFT,
    NEGATIVE,
    WORD,
    gap,
    kind,
    width,
)

NEARBY = 10  # tokens passed over on both sides together, within which two words resume the match
SURE = 8 * WORD_WIDTH  # a shared run so wide is no coincidence
LONGEST_CUT = 400  # tokens that are searched for a surer match, or listed as one change
MOST_TRIED = 16  # places of one phrase in the original
FEW_CHANGES = 4  # in a whole event: with more, it has been reworded
LONGEST_SWAP = 3  # words; a change so short is taken at face value
LONGEST_REPLACEMENT = 12  # words; any longer is a passage that was cut or rewritten, or a list

Change = tuple[int, int, int, int]  # a start and an end in our tokens, then in theirs


@owning_routine
def align(ours: Int64s, theirs: Int64s) -> Int64s:
    """A row for each Change. Titles are compared with each other, if both events have one."""
    runs = np.empty((len(ours) + 6, 3), np.int64)  # our start, their start and a length
    changes = np.empty((2 * len(runs), 4), np.int64)
    i, j, count = title_length(ours), title_length(theirs), 0
    if not i or not j:
        i = j = 0
    for part in ((0, i, 0, j), (i, len(ours), j, len(theirs))):
        found = _shared_runs(ours[: part[1]], theirs[: part[3]], part[0], part[2], runs)
        count = _between(theirs, runs[:found], part[2], part[3], changes, count)
    return changes[:count]


@routine
def change_at(changes: Int64s, row: int) -> Change:
    return changes[row, 0], changes[row, 1], changes[row, 2], changes[row, 3]


@routine
def _same(one: int, other: int) -> bool:
    return (one ^ other) & IDENTITY == 0 and (kind(one) == NEGATIVE) == (kind(other) == NEGATIVE)


@routine
def _run(ours: Int64s, theirs: Int64s, i: int, j: int, enough: int) -> int:
    """The width of what they share from here, up to `enough`. Ending together is enough."""
    total = 0
    while total < enough and i < len(ours) and j < len(theirs) and _same(ours[i], theirs[j]):
        total, i, j = total + width(ours[i]), i + 1, j + 1
    return enough if total and i == len(ours) and j == len(theirs) else total


@owning_routine
def _shared_runs(ours: Int64s, theirs: Int64s, i: int, j: int, runs: Int64s) -> int:
    """From these places on. The first and the last run are empty, and stand for the two ends."""
    runs[0, 0], runs[0, 1], runs[0, 2] = i, j, 0
    count, first, phrases = 1, j, np.empty(0, np.int32)
    while i < len(ours):
        length = 0
        while i < len(ours) and j < len(theirs) and _same(ours[i], theirs[j]):
            ours[i], theirs[j] = ours[i] | SHARED, theirs[j] | SHARED
            i, j, length = i + 1, j + 1, length + 1
        if length:
            runs[count, 0], runs[count, 1], runs[count, 2] = i - length, j - length, length
            count += 1
        if i == len(ours):
            break
        near_i, near_j = _nearby(ours, theirs, i, j)
        if near_i >= 0:
            i, j = near_i, near_j
            continue
        if not len(phrases):
            phrases = _index_phrases(theirs, first)
        i, j = _anywhere(ours, theirs, i, j, phrases)
    runs[count, 0], runs[count, 1], runs[count, 2] = len(ours), len(theirs), 0
    return count + 1


@routine
def _nearby(ours: Int64s, theirs: Int64s, i: int, j: int) -> tuple[int, int]:
    for passed in range(1, NEARBY + 1):
        for skip in range(passed + 1):
            run = _run(ours, theirs, i + skip, j + passed - skip, SURE)
            if run < 2 * WORD_WIDTH:
                continue
            # A paragraph that was cut or added may begin much like the one after it.
            for cut in range(passed, LONGEST_CUT * (run < SURE)):
                if _run(ours, theirs, i, j + cut, SURE) >= SURE:
                    return i, j + cut
                if _run(ours, theirs, i + cut, j, SURE) >= SURE:
                    return i + cut, j
            return i + skip, j + passed - skip
    return -1, -1


@routine
def _phrase(tokens: Int64s, at: int, buckets: int) -> int:
    """The bucket of the three words that start here."""
    state = total = 0
    while at < len(tokens) and total < 3 * WORD_WIDTH:
        state = (state * 1_000_003 + (tokens[at] & IDENTITY)) & 0xFFFFFFFFF
        total, at = total + width(tokens[at]), at + 1
    return (state ^ state >> 18) % buckets


@owning_routine
def _index_phrases(theirs: Int64s, first: int) -> Int32s:
    """For each place, the next one with its bucket; and after those, each bucket's first."""
    phrases = np.full(3 * len(theirs) + 1, -1, np.int32)
    for at in range(len(theirs) - 1, first - 1, -1):
        head = len(theirs) + _phrase(theirs, at, 2 * len(theirs) + 1)
        phrases[at], phrases[head] = phrases[head], at
    return phrases


@routine
def _anywhere(ours: Int64s, theirs: Int64s, i: int, j: int, phrases: Int32s) -> tuple[int, int]:
    """The next of our phrases that they have, where it goes on longest."""
    for at in range(i, len(ours)):
        place = int(phrases[len(theirs) + _phrase(ours, at, 2 * len(theirs) + 1)])
        best, best_place = 0, j
        for _ in range(MOST_TRIED):
            if place < 0:
                break
            ahead = j <= place <= j + 4 * NEARBY
            run = _run(ours, theirs, at, place, 2 * SURE) + WORD_WIDTH * ahead
            if run > best:
                best, best_place = run, place
            place = int(phrases[place])
        if best >= 4 * WORD_WIDTH:
            return at, best_place
    ending, end = len(ours), len(theirs)
    while ending > i and end > j and _same(ours[ending - 1], theirs[end - 1]):
        ending, end = ending - 1, end - 1
    return ending, end


@routine
def _between(
    theirs: Int64s, runs: Int64s, first: int, end: int, changes: Int64s, count: int
) -> int:
    """Where their runs are in another order, what follows one and what precedes the next differ."""
    for at in range(1, len(runs)):
        i0, i1 = runs[at - 1, 0] + runs[at - 1, 2], runs[at, 0]
        j0, j1 = runs[at - 1, 1] + runs[at - 1, 2], runs[at, 1]
        after, before = j0, j1
        while after < min(end, j0 + LONGEST_CUT) and not theirs[after] & SHARED:
            after += 1
        while before > max(first, j1 - LONGEST_CUT) and not theirs[before - 1] & SHARED:
            before -= 1
        for start, stop in ((j0, after), (before, j1)):
            if i0 < i1 or start < stop:
                changes[count, 0], changes[count, 1] = i0, i1
                changes[count, 2], changes[count, 3] = start, stop
                count += 1
            if after == j1 and before == j0:
                break
    return count


@owning_routine
def cross_refer(ours: Int64s, theirs: Int64s, salt: int) -> None:
    """Note on each token that is not shared where else its word occurs: see marks.py."""
    size, own = 64, 0
    for tokens in (ours, theirs):
        for token in tokens:
            own += not token & SHARED
    while size < 4 * own + len(ours):  # sparse, since every token looks into it
        size *= 2
    table = np.zeros((size, 3), np.int64)  # a word, and what we and they have of it
    for tokens in (ours, theirs):
        for token in tokens:
            if not token & SHARED:
                table[_slot(table, token, salt), 0] = token & IDENTITY | 1 << KIND_SHIFT
    for side, tokens in enumerate((ours, theirs)):
        for token in tokens:
            slot = _slot(table, token, salt)
            if table[slot, 0]:
                table[slot, 1 + side] |= _evidence(token) | TWICE * (table[slot, 1 + side] != 0)
    for side, tokens in enumerate((ours, theirs)):
        for at in range(len(tokens)):
            if not tokens[at] & SHARED:
                slot = _slot(table, tokens[at], salt)
                tokens[at] |= table[slot, 1 + side] & (COMMON | PROPER | TOLD | TWICE)
                tokens[at] |= table[slot, 2 - side] & (COMMON | PROPER | KNOWN | MOVED)


@routine
def _evidence(token: int) -> int:
    in_text = not token & TITLE
    proper = in_text and kind(token) == CAPITAL and gap(token) == BLANK
    unshared = 0 if token & SHARED else MOVED | TOLD * in_text
    return KNOWN | unshared | COMMON * (kind(token) == WORD) | PROPER * proper


@routine
def _slot(table: Int64s, token: int, salt: int) -> int:
    word = token & IDENTITY
    slot = (word * (salt & 0x7FFFFFFF) >> 28) & len(table) - 1
    while table[slot, 0] and table[slot, 0] & IDENTITY != word:
        slot = slot + 1 & len(table) - 1
    return slot
