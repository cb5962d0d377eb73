"""An exact index of every run of words in a reference, and the search for them in a batch.

A run starts at each token, and is the fewest tokens that are wide enough. Its hash only leads to
candidates. Their tokens are then compared one by one.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import (
    Bools,
    Bytes,
    Int64s,
    Uint32s,
    Uint64s,
    inlined_routine,
    kernel,
    routine,
)
from firstcopy.kernels.hashing import SEED, avalanche
from firstcopy.kernels.intrinsics import borrowed
from firstcopy.signing.traits import width as width_of

BYTES_A_WORD = 16  # in the index
MOST_WORDS = 2**32 - 1
# The columns of a table of passages. Its bounds are in tokens, from the event's first.
REFERENCE, START, END = range(3)
NONE = -1

_BASE = np.uint64(0xD6E8FEB86659FD93)
_HALF, _LOW = np.uint64(32), np.uint64(2**32 - 1)
_RUNS_A_SLOT = 4


class Words(NamedTuple):
    """Of some events. Event i has the tokens from `bounds[i]` up to `bounds[i + 1]`."""

    hashes: Uint64s
    tokens: Int64s  # see signing/traits.py
    bounds: Int64s
    scopes: Uint64s  # a hash of each event's


class Index(NamedTuple):
    """A position counts the tokens of all references, end to end."""

    runs: Uint64s  # sorted. The high half is a run's key, and the low half its position
    words: Uint32s  # a hash of the token at each position
    bounds: Int64s  # of each reference's positions
    scopes: Uint64s
    filter: Uint64s  # for each slot of keys, a Bloom filter in one word
    slots: Uint32s  # where each slot's runs start
    repeated: Bools  # by position: other references may have its run, and are yet to be marked
    found: Bools  # by reference


class _Room(NamedTuple):
    """Used again for each event."""

    words: Uint32s
    widths: Bytes
    sums: Uint64s
    powers: Uint64s
    keys: Uint32s  # of the run that starts at each token
    ends: Uint32s  # and where it ends


def runs_of(words: Words, width: int) -> tuple[Uint64s, Uint32s, int]:
    """For an index, with positions that start at 0. Also counts the events that have no run."""
    return _runs_of(words, width, _room_for(words, width))


def indexed(runs: Uint64s, words: Uint32s, bounds: Int64s, scopes: Uint64s) -> Index:
    """It sorts `runs` in place."""
    runs.sort()
    slots = len(runs) // _RUNS_A_SLOT + 1
    index = Index(
        runs, words, bounds, scopes, np.zeros(slots, np.uint64), np.zeros(slots + 1, np.uint32),
        np.zeros(len(words), np.bool_), np.zeros(len(scopes), np.bool_),
    )  # fmt: skip
    _fill(index)
    return index


def search(index: Index, words: Words, width: int) -> Int64s:
    """Each event's first passage that a reference has, as far as the first of those has it.

    Marks as found every reference that shares any run with an event. Safe from any thread.
    """
    passages = np.full((len(words.scopes), 3), NONE)
    _search(index, words, width, _room_for(words, width), passages)
    return passages


def _room_for(words: Words, width: int) -> _Room:
    most = int(np.diff(words.bounds).max(initial=0))
    powers = np.full(width + 1, _BASE)
    powers[0] = 1
    return _Room(
        np.empty(most, np.uint32), np.empty(most, np.uint8), np.zeros(most + 1, np.uint64),
        powers.cumprod(), np.empty(most, np.uint32), np.empty(most, np.uint32),
    )  # fmt: skip


@kernel
def _runs_of(words: Words, width: int, room: _Room) -> tuple[Uint64s, Uint32s, int]:
    words, room = borrowed((words, room))
    total, count, short = words.bounds[-1] - words.bounds[0], 0, 0
    runs, hashes = np.empty(total, np.uint64), np.empty(total, np.uint32)
    for event in range(len(words.scopes)):
        first, own = words.bounds[event] - words.bounds[0], _read(words, event, width, room)
        for at in range(words.bounds[event + 1] - words.bounds[event]):
            hashes[first + at] = room.words[at]
        for at in range(own):
            runs[count + at] = np.uint64(room.keys[at]) << _HALF | np.uint64(first + at)
        count, short = count + own, short + (own == 0)
    return runs[:count], hashes, short


@routine
def _read(words: Words, event: int, width: int, room: _Room) -> int:
    """Fill the room for one event. Gives how many runs it has."""
    own = slice(words.bounds[event], words.bounds[event + 1])
    hashes, tokens, scope = words.hashes[own], words.tokens[own], words.scopes[event] ^ SEED
    halves, widths, sums, powers, keys, ends = room
    for at in range(len(hashes)):
        mixed = avalanche(hashes[at])
        halves[at], widths[at] = mixed >> _HALF, width_of(tokens[at])
        sums[at + 1] = sums[at] * _BASE + mixed
    covered, end = 0, np.uint64(0)
    for start in range(len(hashes)):
        while covered < width and end < np.uint64(len(hashes)):
            covered += widths[end]
            end += np.uint64(1)
        if covered < width:
            return start
        state = sums[end] - sums[start] * powers[end - np.uint64(start)]
        keys[start], ends[start] = (state ^ scope) * _BASE >> _HALF, end
        covered -= widths[start]
    return len(hashes)


@inlined_routine
def _slot(key: np.uint64, slots: int) -> np.uint64:
    """They rise with the keys."""
    return key * np.uint64(slots) >> _HALF


@inlined_routine
def _filter_bits(key: np.uint64) -> np.uint64:
    one, mixed, last = np.uint64(1), key * _BASE, np.uint64(63)
    bits = one << (mixed >> np.uint64(58)) | one << (mixed >> np.uint64(52) & last)
    return bits | one << (mixed >> np.uint64(46) & last)


@kernel
def _fill(index: Index) -> None:
    runs, _, _, _, bloom, slots, repeated, _ = borrowed(index)
    for at in range(len(runs)):
        key = runs[at] >> _HALF
        slot = _slot(key, len(bloom))
        bloom[slot] |= _filter_bits(key)
        slots[slot + np.uint64(1)] += 1
        if at and runs[at - 1] >> _HALF == key:
            repeated[runs[at - 1] & _LOW] = repeated[runs[at] & _LOW] = True
    for at in range(len(bloom)):
        slots[at + 1] += slots[at]


@kernel
def _search(index: Index, words: Words, width: int, room: _Room, passages: Int64s) -> None:
    index, words, room, passages = borrowed((index, words, room, passages))
    for event in range(len(passages)):
        count = _read(words, event, width, room)
        size = words.bounds[event + 1] - words.bounds[event]
        _search_one(index, room, count, size, words.scopes[event], passages[event])


@routine
def _search_one(
    index: Index, room: _Room, count: int, size: int, scope: np.uint64, passage: Int64s
) -> None:
    bloom, keys, ends, words = index.filter, room.keys, room.ends, room.words
    covered = shift = 0  # where the latest passage ends, and how far on the reference has it
    for start in range(count):
        # Within a passage, only a run that is also elsewhere can tell anything new.
        if ends[start] <= covered and not index.repeated[start + shift]:
            continue
        key = np.uint64(keys[start])
        bits = _filter_bits(key)
        if bloom[_slot(key, len(bloom))] & bits != bits:
            continue
        reference, position = _look_up(index, key, words[start : ends[start]], scope)
        if reference != NONE and ends[start] > covered:
            theirs = index.words[position : index.bounds[reference + 1]]
            covered, shift = start + _common(words[start:size], theirs), position - start
            if passage[REFERENCE] == NONE:
                passage[REFERENCE], passage[START], passage[END] = reference, start, covered


@routine
def _look_up(index: Index, key: np.uint64, run: Uint32s, scope: np.uint64) -> tuple[int, int]:
    """The first reference that has the run, and its position. Marks all that have it."""
    slot = _slot(key, len(index.filter))
    runs = index.runs[index.slots[slot] : index.slots[slot + np.uint64(1)]]
    first = NONE, NONE
    for at in range(_count_below(runs, key << _HALF), len(runs)):
        if runs[at] >> _HALF != key:
            break
        position = int(np.int64(runs[at] & _LOW))
        reference = _count_below(index.bounds, position + 1) - 1
        theirs = index.words[position : index.bounds[reference + 1]]
        if index.scopes[reference] == scope and _common(run, theirs) == len(run):
            first = (reference, position) if first[0] == NONE else first
            index.found[reference] = True
            if position == first[1] and not index.repeated[position]:
                break  # a template's run is not followed through all references each time
            index.repeated[position] = False
    return first


@routine
def _common(ours: Uint32s, theirs: Uint32s) -> int:
    """How many tokens they start with alike."""
    count, most = 0, min(len(ours), len(theirs))
    while count < most and ours[count] == theirs[count]:
        count += 1
    return count


@routine
def _count_below(rising: Int64s | Uint64s, bound: int | np.uint64) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < bound else (low, middle)
    return low
