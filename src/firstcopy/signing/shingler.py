"""Events' titles and texts to all that is compared, a batch at a time."""

from collections.abc import Sequence

import numpy as np

from firstcopy.kernels.strings import Strings
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.alphabet import shared_alphabet
from firstcopy.signing.folding import fold
from firstcopy.signing.hyphens import join_hyphenated
from firstcopy.signing.ignore import Passages, Patterns
from firstcopy.signing.links import Links, take_links
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingles import make_shingles, shingles_of
from firstcopy.signing.signed import Folded, Shingled, Texts, Units
from firstcopy.signing.tokens import spell_out, tokenise


class Shingler:
    """An event's hashes depend on its words and the settings alone. Safe from any thread."""

    def __init__(self, settings: EngineSettings, scheme: Scheme | None = None) -> None:
        self.scheme = scheme or Scheme.parse(settings.shingle)
        self._alphabet = shared_alphabet(self.scheme.version)
        self.patterns = Patterns(settings.ignore_pattern)
        self._passages = Passages(settings.ignore, self._fold_untitled) if settings.ignore else None

    def shingle(
        self, titles: Sequence[str], texts: Sequence[str], links: Sequence[Sequence[str]] = ()
    ) -> Shingled:
        """`links` are the addresses that each event's markup held."""
        trimmed = np.zeros(len(texts), np.bool_)
        folded, found = self._fold(
            self.patterns.removed_from(Strings.of(titles), trimmed),
            self.patterns.removed_from(Strings.of(texts), trimmed),
            links,
        )
        tokens, summaries = tokenise(folded, trimmed)
        if self._passages and self._passages.blank(folded, tokens, trimmed):
            tokens, summaries = tokenise(folded, trimmed)

        units, token_bounds = tokens, tokens.bounds[::2].copy()
        bounds, described = token_bounds, tokens.described[: token_bounds[-1]]
        if self.scheme.unit == "char":
            units = spell_out(folded, tokens)
            bounds = units.bounds[::2].copy()
        if self.scheme.follows_from_tokens:
            shingles = shingles_of(described, units.widths, bounds, self.scheme.width)
        else:
            shingles = make_shingles(units.hashes, units.widths, bounds, self.scheme.width)
        return Shingled(
            Texts(
                shingles.distinct, shingles.bounds, described, token_bounds,
                found.hashes, found.bounds, summaries.operators, summaries.operator_bounds,
            ),
            title_lengths=tokens.bounds[1::2] - token_bounds[:-1],
            digests=summaries.digests,
            figures=summaries.figures,
            addresses=found.addresses,
            folded=folded,
            ends=tokens.ends,
            hashes=tokens.hashes,
            units=Units(shingles.by_token, units.widths, units.ends, bounds, self.scheme.width),
            scheme=self.scheme,
        )  # fmt: skip

    def _fold(
        self, titles: Strings[str], texts: Strings[str], links: Sequence[Sequence[str]]
    ) -> tuple[Folded, Links]:
        folded, as_a_reader = fold(titles, texts, self._alphabet), self.scheme.version > 1
        found = take_links(folded, links, blank=as_a_reader)
        if as_a_reader:
            join_hyphenated(*folded)
        return folded, found

    def _fold_untitled(self, texts: list[str]) -> Folded:
        return self._fold(Strings.of([""] * len(texts)), Strings.of(texts), ())[0]
