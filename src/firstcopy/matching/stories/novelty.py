"""The figures and names of two texts, and how many of them the other lacks."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int64s, Uint32s, owning_routine, routine
from firstcopy.kernels.sets import find_slot, table_size
from firstcopy.matching import rules
from firstcopy.matching.rules.figures import next_figure, value_of
from firstcopy.matching.rules.frames import headline_length
from firstcopy.matching.rules.marks import MINOR, NUMBER_WORD, TITLE, sense
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingler import Shingler
from firstcopy.signing.traits import CAPITAL, CAPITALS, COLON, IDENTITY, LETTERS, WORD, gap, kind
from firstcopy.store.anchors import word_term

SHORTEST_NAME = 3  # letters
SAMPLE, SIGNS_A_TOKEN = 80, 0.04  # tokens that are searched for signs of a language, and the share
# What is known of a word or a value. The first three are ours, and shifted by _THEIRS, theirs.
_HAS, _CAPITALISED, _NAME, _LOWER_CASE = 1, 2, 4, 64
_THEIRS = 3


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
    _note(ours, 0, table, notes, salt)
    _note(theirs, _THEIRS, table, notes, salt)
    return _count(ours, 0, table, notes, salt), _count(theirs, _THEIRS, table, notes, salt)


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
def _figure_key(figure: Int64s) -> np.uint32:
    return np.uint32(value_of(figure, False) << 4 | 1)  # no name is so short


@routine
def _note(tokens: Int64s, side: int, table: Uint32s, notes: Bytes, salt: int) -> None:
    headline = headline_length(tokens) if len(tokens) else 0
    for at, token in enumerate(tokens):
        if WORD <= kind(token) <= CAPITALS and token & LETTERS >= SHORTEST_NAME:
            word = np.uint32(word_term(token))
            slot = find_slot(table, word, salt)
            table[slot] = word
            if kind(token) == WORD:
                notes[slot] |= _HAS << side | _LOWER_CASE
                continue
            # Any word may have a capital once, in a headline or to open a sentence.
            sure = notes[slot] >> side & _CAPITALISED or (gap(token) < COLON and at >= headline)
            notes[slot] |= (_HAS | _CAPITALISED | (_NAME if sure else 0)) << side
    start, end = next_figure(tokens, 0, len(tokens))
    while start < end:
        key = _figure_key(tokens[start:end])
        slot = find_slot(table, key, salt)
        table[slot] = key
        notes[slot] |= _HAS << side
        start, end = next_figure(tokens, end, len(tokens))


@routine
def _count(tokens: Int64s, side: int, table: Uint32s, notes: Bytes, salt: int) -> Facts:
    figures = own_figures = names = own_names = own_openers = 0
    other_has = _HAS << _THEIRS - side
    for at, token in enumerate(tokens):
        capital = CAPITAL <= kind(token) <= CAPITALS and token & LETTERS >= SHORTEST_NAME
        if capital and sense(token) != MINOR and sense(token) < NUMBER_WORD:
            note = notes[find_slot(table, np.uint32(word_term(token)), salt)]
            if note >> side & _NAME and not note & _LOWER_CASE:
                names, own_names = names + 1, own_names + (not note & other_has)
            elif not note & (_LOWER_CASE | other_has) and at + 1 < len(tokens):
                following = tokens[at + 1]
                own_openers += (
                    kind(following) == CAPITAL and gap(following) < COLON and not token & TITLE
                )
    start, end = next_figure(tokens, 0, len(tokens))
    while start < end:
        if end - start > 1 or sense(tokens[start]) < NUMBER_WORD:  # "one" is seldom a fact
            note = notes[find_slot(table, _figure_key(tokens[start:end]), salt)]
            figures, own_figures = figures + 1, own_figures + (not note & other_has)
        start, end = next_figure(tokens, end, len(tokens))
    return Facts(figures, own_figures, names, own_names, own_openers)
