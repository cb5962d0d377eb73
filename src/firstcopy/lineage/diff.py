"""A word diff, as plain data that a terminal or a page can show."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from itertools import groupby

import regex
from msgspec import Struct

_SPACING = r"[\s\u200b\u200e\u200f\u061c\ufeff]"  # direction marks are as unseen as a space
ENTITY = r"&#?[a-zA-Z0-9]{1,32};"
HYPHENATION = r"[-\u2010][^\S\n]*\n[^\S\n]*"  # at the end of a line
# As in matching, each character of a script without spaces is a unit.
_KATAKANA = r"\p{Katakana}\u30fc\uff70\uff9e\uff9f"
_UNSPACED = _KATAKANA + r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\w\u00ad]--[_{_UNSPACED}]]"
_JOINT = rf"['’]|(?<=\d)[.,:](?=\d)|{HYPHENATION}"
_THAI_LETTER = r"[เ-ไເ-ໄ]?(?=[\p{Thai}\p{Lao}])\X[ะาະາ]*"  # with the vowels on either side
_WORD = rf"{ENTITY}|{_LETTER}+(?:(?:{_JOINT}){_LETTER}+)*|[{_KATAKANA}]+|{_THAI_LETTER}"
# Between two changes, so few letters of these alphabets are the same only by chance.
_CHANCE = regex.compile(r"(?:(?=[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])\X){1,3}")
# In pieces, two addresses on one site would be the longest match, and displace the words.
_ADDRESS = r"https?://[\w/?#&=+%@~:.\-]*[\w/]"
# A word or else one character, with the spacing around it, which is not compared.
_TOKEN = regex.compile(rf"(?V1)({_SPACING}*+((?a:{_ADDRESS})|{_WORD}|\X){_SPACING}*|{_SPACING}+)")
# difflib is quadratic or worse, so it only gets the small gaps that anchors leave.
MOST_PAIRS_FOR_DIFFLIB = 10_000
ANCHOR_WIDTHS = (8, 3, 3, 1)

Pair = tuple[int, int]
Step = tuple[bool, str, str]  # the fields of a Passage


class Passage(Struct, frozen=True):
    """A stretch of both texts. One that is not changed differs in spacing or form at most."""

    changed: bool
    before: str
    after: str


def word_diff(before: str, after: str, form: Callable[[str], str] = str) -> list[Passage]:
    """Changed and unchanged passages in turn, in O(n log n). Joined, each side gives its text.

    Two words are the same if `form` gives the same for both.
    """
    (old, old_words), (new, new_words) = tokens(before), tokens(after)
    forms = {word: form(word) for word in {*old_words, *new_words}}
    pairs = _matches([forms[w] for w in old_words], [forms[w] for w in new_words], ANCHOR_WIDTHS)
    passages = _joined(_steps(old, new, pairs))
    inner = range(1, len(passages) - 1)
    return _joined(
        (
            each.changed or (at in inner and bool(_CHANCE.fullmatch(each.after))),
            each.before,
            each.after,
        )
        for at, each in enumerate(passages)
    )


def _joined(steps: Iterable[Step]) -> list[Passage]:
    passages = []
    for changed, group in groupby(steps, key=lambda step: step[0]):
        _, befores, afters = zip(*group, strict=True)
        passages.append(Passage(changed, "".join(befores), "".join(afters)))
    return passages


def tokens(text: str) -> tuple[list[str], list[str]]:
    """The units of a diff, with their spacing and without it."""
    found = _TOKEN.findall(text)
    return [spaced for spaced, _ in found], [word for _, word in found]


def _steps(old: list[str], new: list[str], pairs: list[Pair]) -> Iterator[Step]:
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
