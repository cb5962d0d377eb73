"""Events' titles and texts to all that is compared, a batch at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bytes, Int64s, Uint32s, Uint64s
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.alphabet import shared_alphabet
from firstcopy.signing.folding import fold
from firstcopy.signing.ignore import Passages, Patterns
from firstcopy.signing.keywords import make_outlines
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingles import make_shingles
from firstcopy.signing.tokens import spell_out, tokenise


class Wording(NamedTuple):
    """A batch token by token, for the few events that the boilerplate rule has to read."""

    characters: Uint32s
    ends: Uint32s  # where each token's last character is
    widths: Bytes
    shingles: Uint32s  # the one that starts at each token, or 0
    bounds: Int64s  # of each title's and each text's tokens


@dataclass(frozen=True)
class Shingled:
    shingles: Uint32s  # each event's distinct hashes, in order of first appearance
    bounds: Int64s  # event i has shingles[bounds[i] : bounds[i + 1]]; none if it has no text
    digests: Uint64s  # 128-bit hash of each event's tokens, in two halves
    figures: Uint64s  # 63-bit hash of each event's numbers
    outlines: list[bytes]  # what the boilerplate rule remembers of each event
    wording: Wording
    scheme: Scheme


class Shingler:
    """An event's hashes depend on its words and the settings alone. Safe from any thread."""

    def __init__(self, settings: EngineSettings) -> None:
        self.scheme = Scheme.parse(settings.shingle)
        self._alphabet = shared_alphabet()
        self._patterns = Patterns(settings.ignore_pattern)
        self._passages = Passages(settings.ignore, self._alphabet) if settings.ignore else None

    def shingle(self, titles: list[str], texts: list[str]) -> Shingled:
        parts = [""] * (2 * len(texts))
        parts[::2], parts[1::2] = titles, texts
        trimmed = np.zeros(len(texts), np.bool_)
        self._patterns.remove(parts, trimmed)
        folded = fold(parts, self._alphabet)
        tokens, summaries = tokenise(folded, trimmed)
        if self._passages and self._passages.blank(folded, tokens, trimmed):
            tokens, summaries = tokenise(folded, trimmed)
        if self.scheme.unit == "char":
            tokens = spell_out(folded, tokens)
        shingles = make_shingles(tokens, self.scheme.width)
        wording = Wording(
            folded.characters, tokens.ends, tokens.widths, shingles.by_token, tokens.bounds
        )
        return Shingled(
            shingles=shingles.distinct,
            bounds=shingles.bounds,
            digests=summaries.digests,
            figures=summaries.figures,
            outlines=make_outlines(folded.characters, tokens),
            wording=wording,
            scheme=self.scheme,
        )
