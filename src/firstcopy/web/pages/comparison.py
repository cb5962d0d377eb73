"""A diff laid out for a page: what changed in view, and the rest folded but within reach."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from firstcopy.lineage.diff import Passage, tokens, word_diff
from firstcopy.web.pages.folding import folded
from firstcopy.web.pages.text import tidy

COMPARED_CHARACTERS = 100_000
SHOWN_CHARACTERS = 1500  # of each side, before the rest is folded
CONTEXT = 100  # characters on either side of a change
SHORTEST_FOLD = 300


@dataclass
class DiffRow:
    """Passages side by side, and then what both texts have before the next row."""

    passages: list[Passage] = field(default_factory=list)
    folded: str = ""


@dataclass(frozen=True)
class FoldedDiff:
    shown: list[DiffRow]
    rest: list[DiffRow]
    changed: bool
    whole: bool  # false where a text is longer than COMPARED_CHARACTERS


def comparison(before: str, after: str) -> FoldedDiff:
    longest = max(len(before), len(after))
    before, after = tidy(before[:COMPARED_CHARACTERS]), tidy(after[:COMPARED_CHARACTERS])
    passages = word_diff(before, after, folded)
    rows = _rows(passages) if longest > SHOWN_CHARACTERS else [DiffRow(passages)]
    shown, rest = _parted(rows)
    changed = any(passage.changed for passage in passages)
    return FoldedDiff(shown, rest, changed, longest <= COMPARED_CHARACTERS)


def _rows(passages: list[Passage]) -> list[DiffRow]:
    rows = [DiffRow()]
    for passage in passages:
        if passage.changed or len(passage.after) < 2 * CONTEXT + SHORTEST_FOLD:
            rows[-1].passages.append(passage)
            continue
        start, others = _cut(passage, CONTEXT)
        last = passage is passages[-1]
        middle, end = _cut(others, len(others.after) - (0 if last else CONTEXT))
        rows[-1].passages.append(start)
        rows[-1].folded = middle.after
        if not last:
            rows.append(DiffRow([end]))
    return rows


def _parted(rows: list[DiffRow]) -> tuple[list[DiffRow], list[DiffRow]]:
    """About a screenful, and the rest."""
    if sum(_length(passage) for _, _, passage in _indexes(rows)) < 1.5 * SHOWN_CHARACTERS:
        return rows, []
    room = SHOWN_CHARACTERS
    for number, index, passage in _indexes(rows):
        if _length(passage) > room:
            row, (start, end) = rows[number], _cut(passage, room)
            shown = DiffRow([*row.passages[:index], start])
            rest = DiffRow([end, *row.passages[index + 1 :]], row.folded)
            return [*rows[:number], shown], [rest, *rows[number + 1 :]]
        room -= _length(passage)
    return rows, []


def _indexes(rows: list[DiffRow]) -> Iterator[tuple[int, int, Passage]]:
    for number, row in enumerate(rows):
        yield from ((number, index, passage) for index, passage in enumerate(row.passages))


def _length(passage: Passage) -> int:
    return max(len(passage.before), len(passage.after))


def _cut(passage: Passage, length: int) -> tuple[Passage, Passage]:
    """In two, after the word that reaches `length`. What is unchanged is cut at the same word."""
    (before, _), (after, _) = tokens(passage.before), tokens(passage.after)
    right = _words_within(after, length)
    left = _words_within(before, length) if passage.changed else right
    return (
        Passage(passage.changed, "".join(before[:left]), "".join(after[:right])),
        Passage(passage.changed, "".join(before[left:]), "".join(after[right:])),
    )


def _words_within(words: list[str], length: int) -> int:
    return bisect_left(list(accumulate(map(len, words))), length) + 1
