"""Which events have the wording of a few given texts: as a copy, an excerpt or a longer version.

Wording that a text has in common with other stories, such as a footer, does not count.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, kernel, routine
from firstcopy.signing.scheme import Scheme
from firstcopy.store.columns import Columns

CONTAINED = 0.8  # the share of an excerpt that is in its source
PASSAGE = 8  # shingles, or about ten words. Fewer may be a stock phrase
LETTERS_A_WORD = 6

# The columns of a table of sizes, and of a tally of shared shingles.
OWN, COMMON, TITLE = range(3)


class ShingledText(NamedTuple):
    shingles: Uint32s  # in order
    title: int  # about so many of the first are the headline's

    @classmethod
    def of(cls, columns: Columns, position: int) -> "ShingledText":
        start, end = columns.texts.shingle_bounds[position : position + 2]
        return cls(columns.texts.shingles[start:end], int(columns.title_lengths[position]))


class Index(NamedTuple):
    """Has a row for each shingle of each text, in order of shingle."""

    shingles: Uint32s
    texts: Int64s
    is_common: Bools
    sieve: Bools  # by a shingle's low bits. It spares most shingles the search
    sizes: Int64s

    @classmethod
    def of(cls, texts: Sequence[ShingledText], common: Sequence[Uint32s]) -> "Index":
        flags = [np.isin(text.shingles, ones) for text, ones in zip(texts, common, strict=True)]
        sizes = [((~f).sum(), f.sum(), text.title) for text, f in zip(texts, flags, strict=True)]
        shingles = np.concatenate([text.shingles for text in texts])
        numbers = np.repeat(np.arange(len(texts)), list(map(len, flags)))
        order, is_common = np.argsort(shingles), np.concatenate(flags)
        return cls(
            shingles[order], numbers[order], is_common[order], sieve_of(shingles), np.array(sizes)
        )

    def matches(self, events: Columns, threshold: float, scheme: Scheme) -> list[tuple[int, int]]:
        """Pairs of an event's index and a text's."""
        shingles, bounds = events.texts[:2]
        return _matches(
            self, shingles, bounds, events.title_lengths, float(threshold), passage(scheme)
        )


def passage(scheme: Scheme) -> int:
    return PASSAGE * (LETTERS_A_WORD if scheme.unit == "char" else 1)


def sieve_of(shingles: Uint32s) -> Bools:
    sieve = np.zeros(2 ** min(len(shingles).bit_length() + 7, 24), bool)
    sieve[shingles & len(sieve) - 1] = True
    return sieve


@kernel
def _matches(
    index: Index, shingles: Uint32s, bounds: Int64s, titles: Int64s, threshold: float, least: int
) -> list[tuple[int, int]]:
    found, mask = [(0, 0)], len(index.sieve) - 1
    shared, met = np.zeros((len(index.sizes), 2), np.int64), np.empty(len(index.sizes), np.int64)
    for event in range(len(titles)):
        count, size = 0, bounds[event + 1] - bounds[event]
        for shingle in shingles[bounds[event] : bounds[event + 1]]:
            if not index.sieve[shingle & mask]:
                continue
            row = np.searchsorted(index.shingles, shingle)
            while row < len(index.shingles) and index.shingles[row] == shingle:
                text = index.texts[row]
                if shared[text, OWN] + shared[text, COMMON] == 0:
                    met[count], count = text, count + 1
                shared[text, COMMON if index.is_common[row] else OWN] += 1
                row += 1
        for text in met[:count]:
            if _has_wording(shared[text], size, titles[event], index.sizes[text], threshold, least):
                found.append((event, text))
            shared[text, OWN] = shared[text, COMMON] = 0
    return found[1:]


@routine
def _has_wording(
    shared: Int64s, size: int, title: int, text: Int64s, threshold: float, least: int
) -> bool:
    own, rest = shared[OWN], size - shared[COMMON]
    if own < 2:  # one hash may be chance
        return False
    if own / (rest + text[OWN] - own) >= threshold:
        return True
    whole = (own + shared[COMMON]) / (rest + text[OWN] + text[COMMON] - own)
    if whole >= threshold and 2 * own > text[OWN]:
        return True
    # An excerpt or a longer version may have a headline of its own.
    shorter = min(_without_headline(rest, title), _without_headline(text[OWN], text[TITLE]))
    return bool(own >= least and own >= CONTAINED * shorter)


@routine
def _without_headline(size: int, title: int) -> float:
    """A text that is little but its headline must have that in common too."""
    return max(size - title, 0.75 * size)
