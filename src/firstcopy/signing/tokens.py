"""Characters to tokens. Each event is two texts in a row: its title, then its text."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bools, Bytes, Int64s, Uint32s, Uint64s, kernel
from firstcopy.kernels.hashing import SEED, absorb, avalanche
from firstcopy.kernels.routines import routine
from firstcopy.kernels.scanning import longest
from firstcopy.signing.alphabet import DIGIT, HYPHEN, JOINS, SPACE, UPPER, WIDTH, WIDTH_SHIFT
from firstcopy.signing.figures import read_figures
from firstcopy.signing.folding import Folded
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import STEM_LETTERS

LENGTH = DIGIT - 1
_UNCASED = np.uint64(UPPER - 1)


class Tokens(NamedTuple):
    hashes: Uint64s
    stems: Uint64s  # the hash of its first STEM_LETTERS characters
    widths: Bytes
    ends: Uint32s  # where each one's last character is
    shapes: Uint32s  # its LENGTH in characters, and DIGIT if it has any
    bounds: Int64s  # of each title's and each text's tokens


class Summaries(NamedTuple):
    digests: Uint64s  # two halves for each event
    figures: Uint64s


def tokenise(folded: Folded, trimmed: Bools) -> tuple[Tokens, Summaries]:
    """`trimmed` marks the events from which something was ignored."""
    tokens = _room_for_tokens(folded, _most_tokens(*folded))
    summaries = Summaries(np.empty((len(trimmed), 2), np.uint64), np.empty(len(trimmed), np.uint64))
    _tokenise_all(folded, trimmed, tokens, summaries)
    return tokens, summaries


def spell_out(folded: Folded, tokens: Tokens) -> Tokens:
    """For char:N: a token for each character of a token, and for each gap between two words."""
    letters = _room_for_tokens(folded, len(folded.characters))
    _spell_out_all(folded.characters, tokens, letters)
    return letters


def _room_for_tokens(folded: Folded, room: int) -> Tokens:
    return Tokens(
        np.empty(room, np.uint64),
        np.empty(room, np.uint64),
        np.empty(room, np.uint8),
        np.empty(room, np.uint32),
        np.empty(room, np.uint32),
        np.zeros(len(folded.bounds), np.int64),
    )


@kernel
def _most_tokens(characters: Uint32s, bounds: Int64s) -> int:
    """Room that is never used still costs: the system clears it again for the next batch."""
    count, following = len(bounds), characters[1:]
    for at in range(len(following)):
        one = characters[at]
        ends = (one & np.uint32(WIDTH) != 0) & (one & following[at] & np.uint32(JOINS) == 0)
        count += ends | (one == np.uint32(HYPHEN))
    return count


@kernel
def _tokenise_all(folded: Folded, trimmed: Bools, tokens: Tokens, summaries: Summaries) -> None:
    characters, character_bounds = folded
    hashes, stems, widths, ends, shapes, bounds = tokens
    places = np.empty(longest(character_bounds[::2]), np.int64)
    digests, figures = summaries
    for event in range(len(figures)):
        start, end = character_bounds[2 * event], character_bounds[2 * event + 2]
        figures[event] = read_figures(characters[start:end], places)
        check = SEED
        for part in range(2 * event, 2 * event + 2):
            span = character_bounds[part], character_bounds[part + 1]
            bounds[part + 1], check = _cut(
                characters, span, hashes, stems, ends, shapes, bounds[part], check
            )
        first = bounds[2 * event]
        for token in range(np.uint64(first), np.uint64(bounds[2 * event + 2])):
            widths[token] = characters[ends[token]] >> WIDTH_SHIFT & 3
        # Punctuation alone is one token, unless it is only what ignoring has left behind.
        if bounds[2 * event + 2] == first and not trimmed[event]:
            check = _hash_stripped(characters[start:end])
            if check != SEED:
                hashes[first], widths[first], ends[first] = check, WORD_WIDTH, end - 1
                shapes[first] = 0
                bounds[2 * event + 2] += 1
        state = SEED
        for token_hash in hashes[first : bounds[2 * event + 2]]:
            state = absorb(state, token_hash)
        digests[event, 0], digests[event, 1] = avalanche(state), avalanche(check)


@routine
def _cut(
    characters: Uint32s,
    span: tuple[int, int],
    hashes: Uint64s,
    stems: Uint64s,
    ends: Uint32s,
    shapes: Uint32s,
    count: int,
    check: np.uint64,
) -> tuple[int, np.uint64]:
    """Add the tokens in `span` to the `count` so far, and their characters to the hash `check`.

    Words end at random, so a branch there would be mispredicted. Instead every character is
    written as if it ended a token, and the slot moves on only if it did. Indexes are unsigned
    to spare numba's test for negative ones.
    """
    slot, state, stem, shape, last = np.uint64(count), SEED, SEED, np.uint64(0), np.uint64(0)
    for at in range(np.uint64(span[0]), np.uint64(span[1])):
        character = np.uint64(characters[at]) & _UNCASED
        joined = (character & last & np.uint64(JOINS)) != 0
        slot += np.uint64(((last & np.uint64(WIDTH)) != 0) & ~joined)
        state = absorb(state if joined else SEED, character)
        shape = (shape if joined else np.uint64(0)) + np.uint64(1) | character & np.uint64(DIGIT)
        stem = state if shape <= STEM_LETTERS else stem
        hashes[slot], stems[slot], shapes[slot], ends[slot] = state, stem, shape, at
        check = absorb(check, character) if character & np.uint64(WIDTH) else check
        last = character
    return int(np.int64(slot)), check


@kernel
def _hash_stripped(characters: Uint32s) -> np.uint64:
    """Hash all but the white space at either end. SEED if that is all there is."""
    state = stripped = SEED
    for character in characters:
        if stripped != SEED or not character & SPACE:
            state = absorb(state, character & _UNCASED)
        if not character & SPACE:
            stripped = state
    return stripped


@kernel
def token_start(characters: Uint32s, end: int) -> int:
    start = np.int64(end)
    while start and characters[start] & characters[start - 1] & JOINS:
        start -= 1
    return int(start)


@kernel
def _spell_out_all(characters: Uint32s, tokens: Tokens, letters: Tokens) -> None:
    count = 0
    for part in range(len(tokens.bounds) - 1):
        for token in range(tokens.bounds[part], tokens.bounds[part + 1]):
            end = tokens.ends[token]
            start = token_start(characters, end)
            follows_word = (
                token > tokens.bounds[part & ~1] and characters[tokens.ends[token - 1]] & JOINS
            )
            gap = 1 if follows_word and characters[start] & JOINS else 0
            for at in range(start - gap, end + 1):
                if at < start:
                    letters.hashes[count] = SEED
                elif start == end:  # also the one token of a text that is only punctuation
                    letters.hashes[count] = tokens.hashes[token]
                else:
                    letters.hashes[count] = absorb(SEED, characters[at] & _UNCASED)
                letters.widths[count], letters.ends[count] = WORD_WIDTH, at
                count += 1
        letters.bounds[part + 1] = count
