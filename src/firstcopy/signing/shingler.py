"""Events' titles and texts to all that is compared, a batch at a time."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from firstcopy.kernels.compiling import Bools
from firstcopy.kernels.strings import Strings
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.alphabet import shared_alphabet
from firstcopy.signing.folding import fold
from firstcopy.signing.hyphens import join_hyphenated
from firstcopy.signing.ignore import Passages, Patterns, without_matches
from firstcopy.signing.links import Links, take_links
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingles import make_shingles, shingles_of
from firstcopy.signing.signed import Folded, Shingled, Texts, Units
from firstcopy.signing.tokens import Tokens, spell_out, tokenise


class Shingler:
    """An event's hashes depend on its words and the settings alone. Safe from any thread."""

    def __init__(self, settings: EngineSettings, scheme: Scheme | None = None) -> None:
        self.scheme = scheme or Scheme.parse(settings.shingle)
        self._alphabet = shared_alphabet(self.scheme.version)
        self._by_scope = settings.by_scope
        self._patterns = {one: Patterns(one) for one in settings.in_any_scope("ignore_pattern")}
        self._passages = {
            one: Passages(one, self._fold_untitled)
            for one in settings.in_any_scope("ignore")
            if one
        }

    def patterns(self, scopes: Sequence[str | None]) -> list[Patterns]:
        return list(map(self._patterns.__getitem__, self._by_scope("ignore_pattern", scopes)))

    def shingle(
        self, titles: Sequence[str], texts: Sequence[str], links: Sequence[Sequence[str]] = (),
        scopes: Sequence[str | None] = (),
    ) -> Shingled:  # fmt: skip
        """`links` are the addresses in each event's markup. Its scope says what to ignore."""
        trimmed, scopes = np.zeros(len(texts), np.bool_), scopes or [None] * len(texts)
        titles, texts = Strings.of(titles), Strings.of(texts)
        if any(self._patterns):
            patterns = self.patterns(scopes)
            titles, texts = (without_matches(one, patterns, trimmed) for one in (titles, texts))
        folded, found = self._fold(titles, texts, links)
        tokens, summaries = tokenise(folded, trimmed)
        if self._passages and self._blank_passages(folded, tokens, scopes, trimmed):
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

    def _blank_passages(
        self, folded: Folded, tokens: Tokens, scopes: Sequence[str | None], trimmed: Bools
    ) -> bool:
        events = defaultdict(list)
        for event, passages in enumerate(self._by_scope("ignore", scopes)):
            events[passages].append(event)
        found = False
        for passages in filter(None, events):
            own = np.array(events[passages])
            found |= self._passages[passages].blank(folded, tokens, own, trimmed)
        return found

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
