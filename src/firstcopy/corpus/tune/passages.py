"""The longest passage that an original shares with all its copies."""

from collections.abc import Iterator, Sequence
from functools import cache

from firstcopy.lineage.diff import word_diff
from firstcopy.web.pages.comparison import COMPARED_CHARACTERS
from firstcopy.web.pages.text import tidy

Span = tuple[int, int]


class SharedPassages:
    def __init__(self) -> None:
        self._common = cache(_common)  # most families come up at several thresholds

    def longest(self, original: str, copies: Sequence[str]) -> str:
        original, *copies = (tidy(text[:COMPARED_CHARACTERS]) for text in (original, *copies))
        shared = [(0, len(original))]
        for copy in copies:
            shared = list(_overlaps(shared, self._common(original, copy)))
        start, end = max(shared, key=lambda span: span[1] - span[0], default=(0, 0))
        return " ".join(original[start:end].split())


def _common(original: str, copy: str) -> list[Span]:
    """The stretches of the original that the copy has as well."""
    spans, at = [], 0
    for passage in word_diff(original, copy):
        if not passage.changed:
            spans.append((at, at + len(passage.before)))
        at += len(passage.before)
    return spans


def _overlaps(some: list[Span], others: list[Span]) -> Iterator[Span]:
    both = ((max(a, c), min(b, d)) for a, b in some for c, d in others)
    return ((start, end) for start, end in both if start < end)
