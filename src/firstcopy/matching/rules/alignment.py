"""Line two events' tokens up: mark what they share, and list what one has in the other's place.

It is greedy, so that it takes linear time, and it follows passages that were moved.
"""

import numpy as np

from firstcopy.kernels.compiling import Int32s, Int64s, owning_routine, routine
from firstcopy.matching.rules.limits import LONGEST_CUT, MOST_TRIED, NEARBY, SURE
from firstcopy.matching.rules.marks import SHARED, title_length
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import COMMA, IDENTITY, NEGATIVE, POINT, gap, is_number, kind, width

Span = tuple[int, int, int, int]  # a start and an end in our tokens, then in theirs


@owning_routine
def align(ours: Int64s, theirs: Int64s) -> tuple[Int64s, Int64s]:
    """The shared runs, as our start, their start and a length; and the spans between those.

    Titles are compared with each other, if both events have one.
    """
    runs = np.empty((len(ours) + 8, 3), np.int64)
    gaps = np.empty((2 * len(runs), 4), np.int64)
    i, j, run_count, count = title_length(ours), title_length(theirs), 0, 0
    if not i or not j:
        i = j = 0
    for part in ((0, i, 0, j), (i, len(ours), j, len(theirs))):
        own = runs[run_count:]
        found = _shared_runs(ours[: part[1]], theirs[: part[3]], part[0], part[2], own)
        count = _between(theirs, own[:found], part[2], part[3], gaps, count)
        run_count += found
    return runs[:run_count], gaps[:count]


@routine
def span_at(spans: Int64s, row: int) -> Span:
    return spans[row, 0], spans[row, 1], spans[row, 2], spans[row, 3]


@routine
def _same(one: int, other: int) -> bool:
    """A number's sign and decimal point are no tokens, and yet part of it."""
    if (one ^ other) & IDENTITY or not is_number(one):
        return (one ^ other) & IDENTITY == 0
    signed = (kind(one) == NEGATIVE) == (kind(other) == NEGATIVE)
    return signed and (POINT <= gap(one) <= COMMA) == (POINT <= gap(other) <= COMMA)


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
        index = int(phrases[len(theirs) + _phrase(ours, at, 2 * len(theirs) + 1)])
        best, best_index = 0, j
        for _ in range(MOST_TRIED):
            if index < 0:
                break
            ahead = j <= index <= j + 4 * NEARBY
            run = _run(ours, theirs, at, index, 2 * SURE) + WORD_WIDTH * ahead
            if run > best:
                best, best_index = run, index
            index = int(phrases[index])
        if best >= 4 * WORD_WIDTH:
            return at, best_index
    ending, end = len(ours), len(theirs)
    while ending > i and end > j and _same(ours[ending - 1], theirs[end - 1]):
        ending, end = ending - 1, end - 1
    return ending, end


@routine
def _between(theirs: Int64s, runs: Int64s, first: int, end: int, gaps: Int64s, count: int) -> int:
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
                gaps[count, 0], gaps[count, 1] = i0, i1
                gaps[count, 2], gaps[count, 3] = start, stop
                count += 1
            if after == j1 and before == j0:
                break
    return count
