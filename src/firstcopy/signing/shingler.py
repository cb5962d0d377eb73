"""Events' titles and texts to all that is compared, a batch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int64s, Uint32s, Uint64s
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.alphabet import shared_alphabet
from firstcopy.signing.describing import describe
from firstcopy.signing.folding import Folded, fold
from firstcopy.signing.hyphens import join_hyphenated
from firstcopy.signing.ignore import Passages, Patterns
from firstcopy.signing.links import Links, take_links
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingles import make_shingles, shingles_of
from firstcopy.signing.tokens import spell_out, tokenise


class Units(NamedTuple):
    """What the shingles were made of: tokens, or under char:N their characters."""

    shingles: Uint32s  # the one that starts at each, or 0
    widths: Bytes
    ends: Uint32s
    bounds: Int64s  # of each event's
    shingle_width: int


@dataclass(frozen=True)
class Shingled:
    shingles: Uint32s  # each event's distinct hashes, in order of first appearance
    bounds: Int64s  # event i has shingles[bounds[i] : bounds[i + 1]]; none if it has no text
    digests: Uint64s  # 128-bit hash of each event's tokens, in two halves
    figures: Uint64s  # 63-bit hash of each event's numbers
    tokens: Int64s  # see traits.py
    token_bounds: Int64s  # of each title's and each text's
    links: list[bytes]  # see links.py
    addresses: dict[int, list[str]]
    operators: Uint32s  # see operators.py
    operator_bounds: Int64s
    characters: Uint32s
    character_bounds: Int64s  # of each title's and each text's
    ends: Uint32s  # where each token's last character is
    units: Units
    scheme: Scheme


class Shingler:
    """An event's hashes depend on its words and the settings alone. Safe from any thread."""

    def __init__(self, settings: EngineSettings, scheme: Scheme | None = None) -> None:
        self.scheme = scheme or Scheme.parse(settings.shingle)
        self._alphabet = shared_alphabet(self.scheme.version)
        self.patterns = Patterns(settings.ignore_pattern)
        self._passages = (
            Passages(settings.ignore, lambda parts: self._fold(parts)[0])
            if settings.ignore
            else None
        )

    def shingle(
        self, titles: list[str], texts: list[str], links: Sequence[Sequence[str]] = ()
    ) -> Shingled:
        """`links` are the addresses that each event's markup held."""
        parts = [""] * (2 * len(texts))
        parts[::2], parts[1::2] = titles, texts
        trimmed = np.zeros(len(texts), np.bool_)
        self.patterns.remove(parts, trimmed)
        folded, found = self._fold(parts, links)
        tokens, summaries = tokenise(folded, trimmed)
        if self._passages and self._passages.blank(folded, tokens, trimmed):
            tokens, summaries = tokenise(folded, trimmed)
        described, operators, operator_bounds = describe(*folded, tokens)

        units = spell_out(folded, tokens) if self.scheme.unit == "char" else tokens
        bounds, width = units.bounds[::2].copy(), self.scheme.width
        if self.scheme.follows_from_tokens:
            shingles = shingles_of(described, units.widths, bounds, width)
        else:
            shingles = make_shingles(units.hashes, units.widths, bounds, width)
        return Shingled(
            shingles=shingles.distinct,
            bounds=shingles.bounds,
            digests=summaries.digests,
            figures=summaries.figures,
            tokens=described,
            token_bounds=tokens.bounds,
            links=found.hashes,
            addresses=found.addresses,
            operators=operators,
            operator_bounds=operator_bounds,
            characters=folded.characters,
            character_bounds=folded.bounds,
            ends=tokens.ends,
            units=Units(shingles.by_token, units.widths, units.ends, bounds, width),
            scheme=self.scheme,
        )

    def _fold(self, parts: list[str], links: Sequence[Sequence[str]] = ()) -> tuple[Folded, Links]:
        folded, as_a_reader = fold(parts, self._alphabet), self.scheme.version > 1
        found = take_links(folded, links or [()] * (len(parts) // 2), blank=as_a_reader)
        if as_a_reader:
            join_hyphenated(*folded)
        return folded, found
