"""Events' titles and texts to shingle hashes, a batch at a time."""

from dataclasses import dataclass

import numpy as np

from firstcopy.compiled import Int64s, Uint32s, kernel
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.alphabet import WORD_WIDTH, shared_alphabet
from firstcopy.signing.folding import prepare
from firstcopy.signing.hashing import SEED, absorb, avalanche
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.tokens import tokenise


@dataclass(frozen=True)
class Shingled:
    shingles: Uint32s  # each event's distinct hashes, in order of first appearance
    bounds: Int64s  # event i has shingles[bounds[i] : bounds[i + 1]]; none if it has no text
    digests: list[bytes]  # 128-bit hash of each event's tokens
    figures: list[int]  # 63-bit hash of each event's numbers
    outlines: list[bytes]  # what the boilerplate rule remembers of each event


class Shingler:
    def __init__(self, settings: EngineSettings) -> None:
        self.scheme = Scheme.parse(settings.shingle)
        self._alphabet = shared_alphabet()

    def shingle(self, titles: list[str], texts: list[str]) -> Shingled:
        parts = [""] * (2 * len(texts))
        parts[::2], parts[1::2] = titles, texts
        tokens, digests, figures = tokenise(prepare(parts, self._alphabet), self._alphabet)
        shingles = np.empty(tokens.bounds[-1], np.uint32)
        bounds = np.zeros(len(texts) + 1, np.int64)
        seen = np.empty(16 * int(np.diff(tokens.bounds).max(initial=0)) + 16, np.uint32)
        _shingle_all(*tokens, self.scheme.size * WORD_WIDTH, seen, shingles, bounds)
        return Shingled(
            shingles[: bounds[-1]],
            bounds,
            digests.view("V16").ravel().tolist(),
            figures.tolist(),
            [b""] * len(texts),
        )


@kernel
def _shingle_all(hashes, widths, token_bounds, width, seen, shingles, bounds):
    count = 0
    for event in range(len(bounds) - 1):
        first, last = token_bounds[2 * event], token_bounds[2 * event + 2]
        size = 4
        while size < 4 * (last - first):
            size *= 2
        seen[:size] = 0
        for start in range(first, last):
            state, covered, at = SEED, 0, start
            while covered < width and at < last:
                state = absorb(state, hashes[at])
                covered += widths[at]
                at += 1
            if covered < width and start > first:
                break
            shingle = max(np.uint32(avalanche(state)), np.uint32(1))
            slot = shingle & (size - 1)
            while seen[slot] != 0 and seen[slot] != shingle:
                slot = (slot + 1) & (size - 1)
            if seen[slot] == 0:
                seen[slot] = shingle
                shingles[count] = shingle
                count += 1
        bounds[event + 1] = count
