"""From tokens back to the words as they were written."""

from itertools import compress

import numpy as np

from firstcopy.kernels.compiling import Int64s
from firstcopy.signing.alphabet import INDIRECT, LENGTH, normalise, shared_alphabet, token_start
from firstcopy.signing.ignore import Patterns
from firstcopy.signing.links import link_hash
from firstcopy.signing.signed import Shingled

LONGEST_QUOTATION = 300  # characters


class Quoter:
    """For one event of those that were signed."""

    def __init__(self, signed: Shingled, index: int, parts: list[str], patterns: Patterns) -> None:
        """`parts` are its title and its text."""
        kept = map(patterns.removed_from, parts)
        self._signed, self._index = signed, index
        self._text = "".join(f"{normalise(part)}\n" for part in kept)
        self._ends = self._folded_lengths().cumsum() + signed.folded.bounds[2 * index]

    def words(self, start: int, end: int) -> str:
        """Of its tokens from `start` up to `end`."""
        if start == end:
            return ""
        signed = self._signed
        ends = signed.ends[signed.texts.token_bounds[self._index] :]
        bounds = token_start(signed.folded.characters, int(ends[start])), ends[end - 1]
        first, last = np.searchsorted(self._ends, bounds, "right")
        return _shortened(" ".join(self._text[first : last + 1].split()))

    def addresses(self, others: bytes) -> str:
        """Those whose hashes are not among the others."""
        known = {others[at : at + 4] for at in range(0, len(others), 4)}
        written, events = self._signed.addresses
        addresses = dict.fromkeys(compress(written, events == self._index))
        return _shortened(" ".join(one for one in addresses if link_hash(one) not in known))

    def _folded_lengths(self) -> Int64s:
        alphabet = shared_alphabet(self._signed.scheme.version)
        alphabet.learn(map(ord, set(self._text)))
        entries = alphabet.table[np.array([self._text]).view(np.uint32)]
        rows = np.where(entries >= INDIRECT, entries ^ INDIRECT, 0)
        return np.where(entries >= INDIRECT, alphabet.details[rows, LENGTH], 1).astype(np.int64)


def _shortened(words: str) -> str:
    return words if len(words) <= LONGEST_QUOTATION else words[: LONGEST_QUOTATION - 1] + "…"
