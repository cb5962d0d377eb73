"""Characters to tokens, in any script. Each event is two parts in a row: its title and its text.

Words end at random, so a loop over one word's characters is mispredicted once a word. Instead,
the words' edges come from bit masks, and then many words are hashed at once, each in a lane.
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
from firstcopy.kernels.hashing import SEED, absorb
from firstcopy.kernels.intrinsics import LANES
from firstcopy.kernels.scanning import (
    SPARE,
    find_all,
    list_bits,
    longest,
    low_bits,
    matches,
)
from firstcopy.signing import traits
from firstcopy.signing.alphabet import (
    CODE_POINT,
    DIGIT,
    HYPHEN,
    JOINS,
    SPACE,
    UNCASED,
    UPPER,
    VALUE_SHIFT,
    WIDTH,
    WIDTH_SHIFT,
    token_start,
)
from firstcopy.signing.digests import fill_digests
from firstcopy.signing.figures import read_figures
from firstcopy.signing.folding import PADDING
from firstcopy.signing.gaps import KNOWN_GAPS, add_gaps, mark_quote_tags
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.signed import Folded
from firstcopy.signing.traits import CAPITAL, CASELESS, KIND_SHIFT, NUMBER, STEM_LETTERS, WORD

_STRIDE = PADDING  # characters of a token that are hashed in its lane
_AT_ONCE = 128  # tokens, whose characters stay in the first-level cache
# What a token needs beyond its lane, as bits: more hashing, a kind, or a look at the gap before it.
_LONG, _UNUSUAL, _GAP = 1, 2, 4
_FIRST_CASELESS, _HANGUL, _EXTENDED_LATIN_GREEK = 0x590, 0xAC00, 0x1E00
_BLANK = ord(" ")


class Tokens(NamedTuple):
    hashes: Uint64s
    described: Int64s  # as they are stored: see traits.py
    widths: Bytes
    ends: Uint32s  # where each one's last character is
    bounds: Int64s  # of each title's and each text's


class Summaries(NamedTuple):
    digests: Uint64s  # two halves for each event
    figures: Uint64s
    operators: Uint32s
    operator_bounds: Int64s


class _Room(NamedTuple):
    """Used again for each event."""

    starts: Uint32s
    digit_edges: Uint32s
    needs: Bytes
    found: Int64s
    lanes: Uint64s
    known_gaps: Int64s


def tokenise(folded: Folded, trimmed: Bools) -> tuple[Tokens, Summaries]:
    """`trimmed` marks the events from which something was ignored."""
    count, room = len(trimmed), _most_tokens(*folded)
    tokens = _room_for_tokens(folded, room)
    summaries = Summaries(
        np.empty((count, 2), np.uint64), np.empty(count, np.uint64),
        np.empty(room, np.uint32), np.zeros(count + 1, np.int64),
    )  # fmt: skip
    _tokenise_all(*folded, trimmed, tokens, summaries)
    return tokens, summaries


def spell_out(folded: Folded, tokens: Tokens) -> Tokens:
    """For char:N: a token for each character of a token, and for each gap between two words."""
    letters = _room_for_tokens(folded, len(folded.characters))
    _spell_out_all(folded.characters, tokens, letters)
    return letters


def _room_for_tokens(folded: Folded, room: int) -> Tokens:
    return Tokens(
        np.empty(room, np.uint64), np.empty(room, np.int64), np.empty(room, np.uint8),
        np.empty(room, np.uint32), np.zeros(len(folded.bounds), np.int64),
    )  # fmt: skip


@kernel
def _most_tokens(characters: Uint32s, bounds: Int64s) -> int:
    """Room that is never used still costs: the system clears it again for the next batch."""
    count, following = np.uint32(len(bounds) + SPARE), characters[1:]
    for at in range(len(following)):
        one = characters[at]
        ends = (one & np.uint32(WIDTH) != 0) & (one & following[at] & np.uint32(JOINS) == 0)
        count = np.uint32(count + np.uint32(ends | (one == np.uint32(HYPHEN))))
    return int(count)


@kernel
def _tokenise_all(
    characters: Uint32s, parts: Int64s, trimmed: Bools, tokens: Tokens, summaries: Summaries
) -> None:
    size = 2 * longest(parts) + SPARE
    room = _Room(
        np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint8),
        np.empty(size, np.int64), np.empty((_STRIDE // 2 + 1) * _AT_ONCE, np.uint64),
        np.zeros(KNOWN_GAPS, np.int64),
    )  # fmt: skip
    for event in range(len(trimmed)):
        _tokenise(characters, parts, event, trimmed[event], tokens, summaries, room)
    fill_digests(characters, parts, tokens.hashes, tokens.bounds, summaries.digests)


@routine
def _tokenise(
    characters: Uint32s, parts: Int64s, event: int, trimmed: bool, tokens: Tokens,
    summaries: Summaries, room: _Room,
) -> None:  # fmt: skip
    _, figures, operators, operator_bounds = summaries
    starts, digit_edges, needs, found, lanes, known_gaps = room
    whole, first = characters[parts[2 * event] : parts[2 * event + 2]], tokens.bounds[2 * event]
    figures[event] = read_figures(whole, starts, digit_edges)
    operator_count = operator_bounds[event]
    for part in range(2 * event, 2 * event + 2):
        start, end, at = parts[part], parts[part + 1], tokens.bounds[part]
        hashes, described = tokens.hashes[at:], tokens.described[at:]
        widths, ends = tokens.widths[at:], tokens.ends[at:]
        count = _find_edges(characters, start, end, starts, ends)
        if count:
            _hash_in_lanes(
                characters, starts, ends[:count], lanes, hashes, described, widths, needs
            )
            _finish(characters, starts, ends, needs[:count], found, hashes, described)
        elif part % 2 and at == first and not trimmed:
            # Punctuation alone is one token, unless it is only what ignoring has left behind.
            hashes[0], widths[0], ends[0] = _hash_stripped(whole), WORD_WIDTH, end - 1
            described[0] = traits.named(hashes[0], hashes[0], 1)
            starts[0], needs[0], count = end, _GAP, int(hashes[0] != SEED)
        if count:
            wanted = found[: find_all(needs[:count], _GAP, _GAP, found)]
            operator_count += add_gaps(
                characters, start, starts, ends, wanted, described[:count], known_gaps, at - first,
                operators[operator_count:],
            )  # fmt: skip
            mark_quote_tags(characters, start, ends[:count], described[:count])
        tokens.bounds[part + 1] = at + count
    operator_bounds[event + 1] = operator_count


@routine
def _find_edges(characters: Uint32s, start: int, end: int, starts: Uint32s, ends: Uint32s) -> int:
    """Note where each token's first and last characters are. Gives their count."""
    one = np.uint64(1)
    begun = ended = 0
    last_inside = last_joins = np.uint64(0)
    for block in range(start, end if end > start + 1 else start, LANES):
        inside = ~matches(characters, block, end, ((WIDTH, 0),)) & low_bits(end - block)
        joins = matches(characters, block, end, ((JOINS, JOINS),))
        joined = joins & (joins << one | last_joins)
        begun = list_bits(inside & ~joined, block, starts, begun)
        ended = list_bits((inside << one | last_inside) & ~joined, block - 1, ends, ended)
        last_inside, last_joins = inside >> np.uint64(63), joins >> np.uint64(63)
    return begun


@routine
def _hash_in_lanes(
    characters: Uint32s, starts: Uint32s, ends: Uint32s, lanes: Uint64s, hashes: Uint64s,
    described: Int64s, widths: Bytes, needs: Bytes,
) -> None:  # fmt: skip
    """Take each token for a short word or number after a blank, and note what else it `needs`."""
    half, after = np.uint64(32), np.uint64(0)
    for first in range(0, len(ends), _AT_ONCE):
        own_starts, own_ends = starts[first:], ends[first : first + _AT_ONCE]
        for lane in range(len(own_ends)):
            start, end = np.uint64(own_starts[lane]), np.uint64(own_ends[lane]) + np.uint64(1)
            for pair in range(_STRIDE // 2):
                at = start + np.uint64(2 * pair)
                both = np.uint64(characters[at]) | np.uint64(characters[at + np.uint64(1)]) << half
                lanes[pair * _AT_ONCE + lane] = both
            blank = (characters[after] & CODE_POINT == _BLANK) & (after + np.uint64(1) == start)
            lanes[_STRIDE // 2 * _AT_ONCE + lane] = end - start << np.uint64(1) | np.uint64(blank)
            after = end
        own_hashes, own_described = hashes[first:], described[first:]
        own_widths, own_needs = widths[first:], needs[first:]
        for lane in range(len(own_ends)):  # the compiler makes vectors of this
            own_hashes[lane], own_described[lane], own_needs[lane] = _read_lane(lanes, lane)
            own_widths[lane] = lanes[lane] >> np.uint64(WIDTH_SHIFT) & np.uint64(3)
    needs[0] |= _GAP


@inlined_routine
def _read_lane(lanes: Uint64s, lane: int) -> tuple[np.uint64, int, int]:
    shape = int(np.int64(lanes[_STRIDE // 2 * _AT_ONCE + lane]))
    length, opening = shape >> 1, int(np.int64(lanes[lane]))
    state = stem = SEED
    value, in_any, in_all = 0, 0, -1
    for step in range(_STRIDE):
        character = lanes[step // 2 * _AT_ONCE + lane] >> np.uint64(step % 2 * 32) & UNCASED
        inside, bits = step < length, int(np.int64(character))
        state = absorb(state, character) if inside else state
        stem = state if step < STEM_LETTERS else stem
        value = value * 10 + (bits >> VALUE_SHIFT) if inside else value
        in_any, in_all = in_any | (bits if inside else 0), in_all & (bits if inside else -1)

    code_point = opening & CODE_POINT
    opens, goes_on = opening & UPPER != 0, (length > 1) & (opening >> 32 & UPPER != 0)
    case = (opens | goes_on) * (CAPITAL - WORD) + (opens & goes_on)  # iPhone is a name too
    has_case = (code_point < _FIRST_CASELESS) | (code_point >> 9 == _EXTENDED_LATIN_GREEK >> 9)
    word = traits.named(state, stem, length) | (WORD + case if has_case else CASELESS) << KIND_SHIFT
    is_word = (in_any & (DIGIT | JOINS) == JOINS) & (code_point < _HANGUL)
    is_number = (in_all & (DIGIT | JOINS) == DIGIT | JOINS) & (length <= _STRIDE)
    follows_blank = (shape & 1 != 0) & (opening & WIDTH != 1 << WIDTH_SHIFT)  # not so in Thai
    needs = (length > _STRIDE) * _LONG | (not is_word | is_number) * _UNUSUAL
    number = traits.numbered(value, length) | NUMBER << KIND_SHIFT
    return state, number if is_number else word, needs | (not follows_blank) * _GAP


@routine
def _finish(
    characters: Uint32s, starts: Uint32s, ends: Uint32s, needs: Bytes, found: Int64s,
    hashes: Uint64s, described: Int64s,
) -> None:  # fmt: skip
    """Hash the rest of each long token, and then describe each unusual one."""
    for at in found[: find_all(needs, _LONG, _LONG, found)]:
        state, in_any, last = hashes[at], np.uint64(0), np.uint64(ends[at])
        for first in range(starts[at] + _STRIDE, ends[at] + 1, _STRIDE):
            for step in range(_STRIDE):
                index = np.uint64(first + step)
                character = np.uint64(characters[min(index, last)]) & UNCASED
                outside = np.uint64(0) - np.uint64(index > last)  # every bit, or none
                state = absorb(state, character) & ~outside | state & outside
                in_any |= character
        hashes[at], described[at] = state, traits.renamed(described[at], state)
        needs[at] |= (in_any & np.uint64(DIGIT) != 0) * _UNUSUAL
    for at in found[: find_all(needs, _UNUSUAL, _UNUSUAL, found)]:
        spelling = characters[starts[at] : ends[at] + 1]
        described[at] = traits.identity(spelling) | traits.kind_of_unusual(spelling) << KIND_SHIFT


@routine
def _hash_stripped(characters: Uint32s) -> np.uint64:
    """Hash all but the white space at either end. SEED if that is all there is."""
    state = stripped = SEED
    for character in characters:
        if stripped != SEED or not character & SPACE:
            state = absorb(state, character & UNCASED)
        if not character & SPACE:
            stripped = state
    return stripped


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
                    letters.hashes[count] = absorb(SEED, characters[at] & UNCASED)
                letters.widths[count], letters.ends[count] = WORD_WIDTH, at
                count += 1
        letters.bounds[part + 1] = count
