"""The figures and names of two texts, and how many of them the other lacks."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int32s, Int64s, Uint32s, owning_routine, routine
from firstcopy.kernels.sets import find_slot, table_size
from firstcopy.matching import rules
from firstcopy.matching.rules.figures import next_figure, value_of
from firstcopy.matching.rules.frames import headline_length
from firstcopy.matching.rules.marks import MINOR, NUMBER_WORD, TITLE, sense
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingler import Shingler
from firstcopy.signing.traits import (
    CAPITAL,
    CAPITALS,
    CODE,
    COLON,
    IDENTITY,
    LETTERS,
    WORD,
    gap,
    kind,
)
from firstcopy.store.anchors import word_term

SHORTEST_NAME = 3  # letters
SAMPLE, SIGNS_A_TOKEN = 80, 0.04  # tokens that are searched for signs of a language, and the share
# What is known of a word or a value. The first three are ours, and shifted by _THEIRS, theirs.
_HAS, _CAPITALISED, _NAME, _LOWER_CASE = 1, 2, 4, 64
_THEIRS = 3
_CAPITALS, _FIGURES = 1, 2  # rows of the lists


class Facts(NamedTuple):
    """Of one text. Each counts as often as it occurs, so that the subject weighs most."""

    figures: int
    own_figures: int
    names: int
    own_names: int
    own_openers: int  # words that open a sentence before a name, and so may be a first name


@owning_routine
def facts_of(ours: Int64s, theirs: Int64s, salt: int) -> tuple[Facts, Facts]:
    """Of annotated tokens."""
    table = np.zeros(table_size((len(ours) + len(theirs)) // 2 + 1), np.uint32)
    notes = np.zeros(len(table), np.uint8)
    lists = np.empty((2, 3, max(len(ours), len(theirs)) + 1), np.int32)
    return _facts(ours, theirs, table, notes, lists, salt)


@cache
def signs_of_capital_nouns(version: int) -> Int64s:
    """As tokens of this version of the scheme."""
    shingler = Shingler(EngineSettings(), Scheme("word", 1, version))
    lists = tomllib.loads(files(rules).joinpath("words.toml").read_text(encoding="utf-8"))
    return shingler.shingle([""], [lists["capital_nouns"]]).texts.tokens & IDENTITY


@routine
def has_capital_nouns(tokens: Int64s, signs: Int64s) -> bool:
    count = 0
    for token in tokens[:SAMPLE]:
        for sign in signs:
            count += token & IDENTITY == sign
    return count >= SIGNS_A_TOKEN * min(len(tokens), SAMPLE)


@routine
def _facts(
    ours: Int64s, theirs: Int64s, table: Uint32s, notes: Bytes, lists: Int32s, salt: int
) -> tuple[Facts, Facts]:
    one = _note(ours, 0, table, notes, lists[0], salt)
    other = _note(theirs, _THEIRS, table, notes, lists[1], salt)
    return (
        _count(ours, 0, table, notes, lists[0], one, salt),
        _count(theirs, _THEIRS, table, notes, lists[1], other, salt),
    )


@routine
def _note(
    tokens: Int64s, side: int, table: Uint32s, notes: Bytes, lists: Int32s, salt: int
) -> tuple[int, int]:
    """Lists the indexes of capitalised words and the slots of figures. Gives how many of each."""
    lower, capitalised, figures = lists[0], lists[_CAPITALS], lists[_FIGURES]
    lower_count = capital_count = candidates = 0
    for at in range(len(tokens)):  # sorted out first, since a branch on each would be a coin toss
        token = tokens[at]
        its_kind, long = kind(token), token & LETTERS >= SHORTEST_NAME
        lower[np.uint64(lower_count)] = capitalised[np.uint64(capital_count)] = at
        figures[np.uint64(candidates)] = at
        lower_count += long & (its_kind == WORD)
        capital_count += long & (its_kind > WORD) & (its_kind <= CAPITALS)
        candidates += (its_kind >= CODE) | (sense(token) >= NUMBER_WORD)
    for at in lower[:lower_count]:
        word = np.uint32(word_term(tokens[at]))
        slot = find_slot(table, word, salt)
        table[slot] = word
        notes[slot] |= _HAS << side | _LOWER_CASE
    headline = headline_length(tokens) if len(tokens) else 0
    for at in capitalised[:capital_count]:
        word = np.uint32(word_term(tokens[at]))
        slot = find_slot(table, word, salt)
        table[slot] = word
        # Any word may have a capital once, in a headline or to open a sentence.
        sure = notes[slot] >> side & _CAPITALISED or (gap(tokens[at]) < COLON and at >= headline)
        notes[slot] |= (_HAS | _CAPITALISED | (_NAME if sure else 0)) << side
    figure_count = end = 0
    for candidate in range(candidates):
        at = int(np.int64(figures[candidate]))
        if at < end:
            continue
        start, end = next_figure(tokens, at, at + 1)
        if start < end:
            key = np.uint32(value_of(tokens[start:end], False) << 4 | 1)  # no name is so short
            slot = find_slot(table, key, salt)
            table[slot], figures[figure_count] = key, slot
            notes[slot] |= _HAS << side
            # "one" is seldom a fact.
            figure_count += end - start > 1 or sense(tokens[start]) < NUMBER_WORD
    return capital_count, figure_count


@routine
def _count(
    tokens: Int64s, side: int, table: Uint32s, notes: Bytes, lists: Int32s, counts: tuple[int, int],
    salt: int,
) -> Facts:  # fmt: skip
    (capital_count, figures), other_has = counts, _HAS << _THEIRS - side
    own_figures = names = own_names = own_openers = 0
    for at in lists[_CAPITALS, :capital_count]:
        token = tokens[at]
        if kind(token) >= CAPITAL and sense(token) != MINOR and sense(token) < NUMBER_WORD:
            note = notes[find_slot(table, np.uint32(word_term(token)), salt)]
            if note >> side & _NAME and not note & _LOWER_CASE:
                names, own_names = names + 1, own_names + (not note & other_has)
            elif not note & (_LOWER_CASE | other_has) and at + 1 < len(tokens):
                following = tokens[at + 1]
                own_openers += (
                    kind(following) == CAPITAL and gap(following) < COLON and not token & TITLE
                )
    for slot in lists[_FIGURES, :figures]:
        own_figures += not notes[slot] & other_has
    return Facts(figures, own_figures, names, own_names, own_openers)
