"""The word lists of words.toml, as a table in which kernels can look tokens up."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.kernels.sets import is_another
from firstcopy.kernels.strings import Strings
from firstcopy.matching.rules import marks
from firstcopy.matching.rules.limits import LONGEST_TITLE
from firstcopy.matching.rules.marks import MEMBER_BITS, REST, SENSE_SHIFT, TITLE, VALUE_SHIFT
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.alphabet import shared_alphabet
from firstcopy.signing.figures import SCALE_WORDS
from firstcopy.signing.folding import fold
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingler import Shingler
from firstcopy.signing.signed import Folded
from firstcopy.signing.traits import IDENTITY

SLOTS = 1 << 14
_SIEVE = 1 << 16  # bits, in the rows after the slots: one is set for the first token of each entry
_KEY, _MEANING = range(2)
_GOES_ON = 1  # in a meaning: a longer entry starts like this
_LISTS = {
    "negation": (marks.NEGATION, 0),
    "correction": (marks.CORRECTION, 0),
    "quote_follows": (marks.QUOTE_FOLLOWS, 0),
    "mail_header": (marks.QUOTE_FOLLOWS, marks.HEADER),
    "attribution": (marks.ATTRIBUTION, 0),
    "byline": (marks.FRAMING, marks.BYLINE),
    "credit": (marks.FRAMING, marks.CREDIT),
    "credit_label": (marks.FRAMING, marks.CREDIT_LABEL),
    "label": (marks.FRAMING, marks.LABEL),
    "stamp": (marks.FRAMING, marks.STAMP),
    "counter": (marks.FRAMING, marks.COUNTER),
    "contact": (marks.FRAMING, marks.CONTACT),
    "domain": (marks.FRAMING, marks.DOMAIN),
    "outlet": (marks.FRAMING, marks.OUTLET),
    "hashtag": (marks.FRAMING, marks.HASH),
    "filler": (marks.MINOR, marks.FILLER),
    "conjunction": (marks.MINOR, marks.AND),
    "mask": (marks.MINOR, marks.MASK),
    "minor": (marks.MINOR, 0),
    "half": (marks.NUMBER_WORD, marks.HALF),
}
_GROUPS = {
    "contractions": marks.NEGATION, "calendar": marks.CALENDAR, "units": marks.UNIT,
    "qualifiers": marks.QUALIFIER, "contrasts": marks.CONTRAST,
}  # fmt: skip


class Lexicon(NamedTuple):
    table: Int64s  # a key and a meaning for each entry, and for each start of one
    affixes: Folded  # in pairs: a part of a word, and what negates it there


@cache
def lexicon(version: int) -> Lexicon:
    """For tokens of this version of the scheme."""
    lists = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
    shingler = Shingler(EngineSettings(), Scheme("word", 1, version))
    spellings, meanings = zip(*_entries(lists), strict=True)
    signed = shingler.shingle(list(spellings), [""] * len(spellings))
    tokens, bounds = signed.texts.tokens.tolist(), signed.texts.token_bounds.tolist()
    known: dict[int, int] = {}
    for meaning, start, end in zip(meanings, bounds, bounds[1:], strict=False):
        key = 0
        for token in tokens[start : end - 1]:
            key = _extended(key, token)
            known[key] = known.get(key, 0) | _GOES_ON
        key = _extended(key, tokens[end - 1])
        if known.get(key, 0) <= _GOES_ON:
            known[key] = known.get(key, 0) | meaning
    table = np.zeros((SLOTS + _SIEVE // 32, 2), np.int64)
    for start in bounds[:-1]:
        row, bit = _sieve_bit(tokens[start])
        table[row, _KEY] |= 1 << bit
    for key, meaning in known.items():
        table[_slot(table, key)] = key, meaning
    plain, negated = zip(
        *(pair.split("/") for pair in lists["negating_affix"].split()), strict=True
    )
    return Lexicon(table, fold(Strings.of(plain), Strings.of(negated), shared_alphabet(version)))


def _entries(lists: dict[str, object]) -> Iterator[tuple[str, int]]:
    for name, (sense, value) in _LISTS.items():
        yield from _meaning(str(lists[name]).split(), sense, value)
    for name, sense in _GROUPS.items():
        for group, line in enumerate(str(lists[name]).splitlines()):
            for member, spellings in enumerate(line.split(), 1):
                yield from _meaning(spellings.split("/"), sense, group << MEMBER_BITS | member)
    for valued, sense in (
        (lists["numbers"], marks.NUMBER_WORD),
        (lists["scales"], marks.SCALE),
        (SCALE_WORDS, marks.SCALE),
    ):
        assert isinstance(valued, dict)
        for value, spellings in valued.items():
            yield from _meaning(spellings.split(), sense, int(value))


def _meaning(spellings: list[str], sense: int, value: int) -> Iterator[tuple[str, int]]:
    return ((spelling, sense << SENSE_SHIFT | value << VALUE_SHIFT) for spelling in spellings)


@routine
def _extended(key: int, token: int) -> int:
    return ((key & 0xFFFFFFFFFF) * 8_388_593 + (key >> 40) + (token & IDENTITY) + 1) & 2**62 - 1


@routine
def _sieve_bit(token: int) -> tuple[int, int]:
    bit = (token ^ token >> 16) & _SIEVE - 1
    return SLOTS + (bit >> 5), bit & 31


@routine
def _slot(table: Int64s, key: int) -> int:
    slot = (key ^ key >> 16) & SLOTS - 1
    while is_another(table[slot, _KEY], key):
        slot = slot + 1 & SLOTS - 1
    return slot


@owning_routine
def annotated(tokens: Int64s, title_length: int, table: Int64s) -> Int64s:
    """A copy for the rules to write on, with the title and the longest known phrases marked."""
    copy = tokens.copy()
    for at in range(title_length * (title_length <= LONGEST_TITLE)):
        copy[at] |= TITLE
    starts, count, end = np.empty(len(copy), np.int64), 0, 0
    for at in range(len(copy)):  # without a branch, which could not be predicted
        row, bit = _sieve_bit(copy[at])
        starts[np.uint64(count)] = at
        count += table[np.uint64(row), _KEY] >> bit & 1
    for at in starts[:count]:
        if at < end:
            continue
        key = _extended(0, copy[at])
        found = table[_slot(table, key), _MEANING]
        meaning, end, reached = found & ~_GOES_ON, at + 1, at + 1
        while found & _GOES_ON and reached < len(copy):
            key, reached = _extended(key, copy[reached]), reached + 1
            found = table[_slot(table, key), _MEANING]
            if found > _GOES_ON:
                meaning, end = found & ~_GOES_ON, reached
        copy[at] |= meaning
        for rest in range(at + 1, end):
            copy[rest] |= meaning | REST
    return copy
