"""A duplicate's similarity to its original, worked out again from the two texts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np

from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.scheme import VERSION, Scheme
from firstcopy.signing.shingler import Shingler

Text = tuple[str, str]  # title and text
TextPair = tuple[Text, Text]


class SimilarityMeter:
    """Follows the scheme that the lineage names, which need not be the one in the settings."""

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._shingler = cache(partial(Shingler, settings))

    def similarities(self, fingerprint: str, pairs: Sequence[TextPair]) -> list[float] | None:
        """None for a later release's scheme. Raises ValueError if it names no scheme at all."""
        if not fingerprint.partition("/v")[2].isdigit():
            raise ValueError(f"{fingerprint!r} has no version")
        scheme = Scheme.parse(fingerprint)
        if not 1 <= scheme.version <= VERSION:
            return None
        titles, texts = zip(*chain.from_iterable(pairs), strict=True)
        shingled = self._shingler(scheme).shingle(titles, texts).texts
        sizes = np.diff(shingled.shingle_bounds[::2])
        # A text's shingles are distinct, so one that occurs twice in a pair is in both.
        keys = np.repeat(np.arange(len(pairs)) << 32, sizes) | shingled.shingles
        keys.sort()
        shared = np.bincount(keys[1:][keys[1:] == keys[:-1]] >> 32, minlength=len(pairs))
        found: list[float] = (shared / np.maximum(sizes - shared, 1)).tolist()
        return found

    def relations(self, one: Text, other: Text) -> Iterator[tuple[str | None, float]]:
        """A relation and its score under each version of the scheme, since a link names none."""
        from firstcopy.matching.stories.related import score_of  # it takes a while to import

        scheme = Scheme.parse(self._settings.shingle)
        for version in range(VERSION, 0, -1):
            yield score_of(self._shingler(replace(scheme, version=version)), one, other)
