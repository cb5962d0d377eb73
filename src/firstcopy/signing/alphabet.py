"""What Unicode says about each code point, as arrays that kernels can read.

Normalising and tokenising a text in Python costs more than the rest of the pipeline together.
So each code point is looked up once, when it is first seen, and kernels fold texts from the table.
"""

import threading
import unicodedata
from collections.abc import Iterable
from functools import cache

import numpy as np
import regex

from firstcopy.kernels.compiling import Uint32s, routine
from firstcopy.signing.scheme import WORD_WIDTH

CODE_POINTS = 0x110000

# A character is a folded code point with these properties in the bits above it.
CODE_POINT = (1 << 21) - 1
WIDTH_SHIFT = 21  # two bits: the width of the token that it belongs to, or 0 if to none
WIDTH = 3 << WIDTH_SHIFT
JOINS = 1 << 23  # forms one token with neighbours of its kind
ALPHANUMERIC = 1 << 24
DIGIT = 1 << 25
SPACE = 1 << 26
VALUE_SHIFT = 27  # four bits: a digit's value
UPPER = 1 << 31  # was a capital; no hash takes this in
UNCASED = np.uint64(UPPER - 1)
NEWLINE = ord("\n") | SPACE
HYPHEN = ord("-")

# A table entry is 0 while unknown, a character if the code point simply folds to that one, and
# otherwise INDIRECT plus the number of a row of `details`.
INDIRECT = UPPER | 15 << VALUE_SHIFT  # no digit is a capital
LENGTH, LEADING_CLASS, TRAILING_CLASS, COMPOSES, CHARACTERS = range(5)
LONGEST_FOLDING = 18  # U+FDFA
_MAX_DETAILS = 1 << 14  # Unicode needs under half of this

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_PILE_OF_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{30}")
_MAY_COMPOSE = regex.compile(r"\p{NFKC_Quick_Check=Maybe}")
_DECOMPOSES = regex.compile(r"\p{NFD_Quick_Check=No}")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_DIGIT = regex.compile(r"\d")
_IN_TOKEN = regex.compile(
    r"(?P<narrow>[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])"
    r"|(?P<kana>[\p{Hiragana}\p{Katakana}\u30fc])"
    r"|(?P<alone>[\p{Han}\p{So}\p{Sc}+#%])"
    r"|(?P<word>[\p{L}\p{M}\p{N}])"
)
_KINDS = {
    "narrow": 1 << WIDTH_SHIFT,
    "kana": 2 << WIDTH_SHIFT,
    "alone": WORD_WIDTH << WIDTH_SHIFT,
    "word": WORD_WIDTH << WIDTH_SHIFT | JOINS,
}
# Spellings that writers of Arabic, Persian and Hebrew take or leave.
_OPTIONAL_SPELLINGS = str.maketrans(
    dict.fromkeys("أإآٱ", "ا")
    | dict.fromkeys("یى", "ي")
    | {"ک": "ك", "\u0640": None, "\u0670": None}
    | dict.fromkeys(map(chr, range(0x064B, 0x0653)))
    | {mark: None for mark in map(chr, range(0x0591, 0x05C8)) if unicodedata.combining(mark)}
)
_NUL = 1 << VALUE_SHIFT  # a spare bit, so that U+0000 is not taken for unknown


@routine
def token_start(characters: Uint32s, end: int) -> int:
    """Where the token begins whose last character is at `end`."""
    start = np.int64(end)
    while start and characters[start] & characters[start - 1] & JOINS:
        start -= 1
    return int(start)


def normalise(text: str) -> str:
    """For the few texts in which neighbouring code points combine or change places."""
    # Python sorts a run of marks in quadratic time. An invisible joiner breaks the run up, as in
    # Unicode's stream-safe format; no language piles up that many.
    visible = _PILE_OF_MARKS.sub("\\g<0>\u034f", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFKC", visible)


@cache
def _bases() -> frozenset[str]:
    """The letters with which composed characters begin. Those all lie in the first two planes."""
    planes = np.arange(0x20000, dtype="<u4").tobytes().decode("utf-32-le", "ignore")
    return frozenset(
        unicodedata.normalize("NFD", letter)[0]
        for letter in _DECOMPOSES.findall(planes)
        if unicodedata.is_normalized("NFC", letter)
    )


def _character(folded: str) -> int:
    character = ord(folded) or _NUL
    if kind := _IN_TOKEN.match(folded):
        character |= _KINDS[str(kind.lastgroup)]
    if _ALPHANUMERIC.match(folded):
        character |= ALPHANUMERIC
    if _DIGIT.match(folded):
        character |= DIGIT | unicodedata.decimal(folded, ord(folded) & 15) << VALUE_SHIFT
    if folded.isspace():
        character |= SPACE
    return character


class Alphabet:
    """Only ever grows, and an entry is written last, so kernels read it without the lock."""

    def __init__(self, version: int) -> None:
        self._spellings = _OPTIONAL_SPELLINGS if version > 1 else {}
        self.table = np.zeros(CODE_POINTS, np.uint32)
        self.details = np.zeros((_MAX_DETAILS, CHARACTERS + LONGEST_FOLDING), np.uint32)
        self.takes_marks = np.zeros(CODE_POINTS, np.bool_)  # may compose with what follows
        self._rows = 1  # row 0 is for invisible code points
        self._lock = threading.Lock()
        self.learn(range(128))

    def learn(self, code_points: Iterable[int]) -> None:
        with self._lock:
            for code_point in code_points:
                if not self.table[code_point]:
                    self.table[code_point] = self._entry(chr(code_point))

    def _entry(self, letter: str) -> int:
        normal = normalise(letter).translate(self._spellings)
        self.takes_marks[ord(letter)] = (
            not normal or unicodedata.normalize("NFD", normal[-1])[0] in _bases()
        )
        if not normal:
            return INDIRECT
        characters = [
            _character(folded) | UPPER * part.isupper()
            for part in normal
            for folded in part.casefold()
        ]
        context = [
            unicodedata.combining(normal[0]),
            unicodedata.combining(normal[-1]),
            _MAY_COMPOSE.search(normal) is not None,
        ]
        if len(characters) == 1 and not any(context):
            return characters[0]
        row = [len(characters), *context, *characters]
        self.details[self._rows, : len(row)] = row
        self._rows += 1
        return INDIRECT | self._rows - 1


@cache
def shared_alphabet(version: int) -> Alphabet:
    return Alphabet(version)
