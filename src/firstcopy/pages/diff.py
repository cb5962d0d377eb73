"""A word diff, as plain data that a terminal or a page can show."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby

import regex
from msgspec import Struct

_SPACING = r"[\s\u200b\u200e\u200f\u061c\ufeff]"  # direction marks are as unseen as a space
# A Chinese character is a word of sorts. A Thai one is not, so there a whole phrase is the unit.
_LETTER = r"[\w--[_\p{Han}\p{Hiragana}\p{Katakana}\u30fc]]"
_WORD = rf"{_LETTER}+(?:(?:['’]|(?<=\d)[.,:](?=\d)){_LETTER}+)*|[\p{{Katakana}}\u30fc]+"
# In pieces, two addresses on one site would be the longest match, and displace the words.
_ADDRESS = r"https?://[\w/?#&=+%@~:.\-]*[\w/]"
# A word or else one character, with the spacing around it, which is not compared.
_TOKEN = regex.compile(rf"(?V1)({_SPACING}*+((?a:{_ADDRESS})|{_WORD}|\X){_SPACING}*|{_SPACING}+)")
# difflib is quadratic or worse, so it only gets the small gaps that anchors leave.
MOST_PAIRS_FOR_DIFFLIB = 10_000
ANCHOR_WIDTHS = (8, 3, 3, 1)

Pair = tuple[int, int]


class Passage(Struct, frozen=True):
    """A stretch of both texts. One that is not changed differs in spacing at most."""

    changed: bool
    before: str
    after: str


def word_diff(before: str, after: str) -> list[Passage]:
    """Changed and unchanged passages in turn, in O(n log n). Joined, each side gives its text."""
    (old, old_words), (new, new_words) = tokens(before), tokens(after)
    pairs = _matches(old_words, new_words, ANCHOR_WIDTHS)
    passages = []
    for changed, group in groupby(_steps(old, new, pairs), key=lambda step: step[0]):
        _, befores, afters = zip(*group, strict=True)
        passages.append(Passage(changed, "".join(befores), "".join(afters)))
    return passages


def tokens(text: str) -> tuple[list[str], list[str]]:
    """The units of a diff, with their spacing and without it."""
    found = _TOKEN.findall(text)
    return [spaced for spaced, _ in found], [word for _, word in found]


def _steps(old: list[str], new: list[str], pairs: list[Pair]) -> Iterator[tuple[bool, str, str]]:
    left = right = 0
    for i, j in [*pairs, (len(old), len(new))]:
        if i > left or j > right:
            yield True, "".join(old[left:i]), "".join(new[right:j])
        if i < len(old):
            yield False, old[i], new[j]
        left, right = i + 1, j + 1


def _matches(old: list[str], new: list[str], widths: tuple[int, ...]) -> list[Pair]:
    """The positions of the tokens that both sides share, rising on both."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    middle = _inner_matches(old[head : len(old) - tail], new[head : len(new) - tail], widths)
    return [
        *((i, i) for i in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(old) - back, len(new) - back) for back in range(tail, 0, -1)),
    ]


def _common_start(old: list[str], new: list[str]) -> int:
    differences = (i for i, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))


def _inner_matches(old: list[str], new: list[str], widths: tuple[int, ...]) -> list[Pair]:
    if not old or not new:
        return []
    if len(old) * len(new) <= MOST_PAIRS_FOR_DIFFLIB:
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        return [(i + step, j + step) for i, j, size in blocks for step in range(size)]
    if not widths:
        return []
    pairs: list[Pair] = []
    left = right = 0
    for i, j in [*_anchors(old, new, widths[0]), (len(old), len(new))]:
        if i > left and j > right:
            gap = _matches(old[left:i], new[right:j], widths[1:])
            pairs.extend((left + x, right + y) for x, y in gap)
        pairs.append((i, j))
        left, right = i + 1, j + 1
    return pairs[:-1]


def _anchors(old: list[str], new: list[str], width: int) -> list[Pair]:
    """Where runs of `width` tokens start that are as frequent on one side as on the other."""
    in_old, in_new = _runs(old, width), _runs(new, width)
    pairs = [
        pair
        for run, starts in in_old.items()
        if len(starts) == len(in_new.get(run, ()))
        for pair in zip(starts, in_new[run], strict=True)
    ]
    return _longest_rising(sorted(pairs))


def _runs(words: list[str], width: int) -> dict[tuple[str, ...], list[int]]:
    starts = defaultdict(list)
    for start in range(len(words) - width + 1):
        starts[tuple(words[start : start + width])].append(start)
    return starts


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    """Patience sorting: the longest chain of pairs whose second halves rise as well."""
    tops: list[int] = []
    previous: dict[int, int] = {}
    for _, j in pairs:
        pile = bisect_left(tops, j)
        tops[pile : pile + 1] = [j]
        previous[j] = tops[pile - 1] if pile else -1
    chain = set()
    link = tops[-1] if tops else -1
    while link >= 0:
        chain.add(link)
        link = previous[link]
    return [pair for pair in pairs if pair[1] in chain]
