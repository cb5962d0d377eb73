"""A duplicate's similarity to its original, worked out again from the two texts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.scheme import VERSION, Scheme
from firstcopy.signing.shingler import Shingler

Text = tuple[str, str]  # title and text


class SimilarityMeter:
    """Follows the scheme that the lineage names, which need not be the one in the settings."""

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._shingler = cache(partial(Shingler, settings))

    def similarity(self, fingerprint: str, one: Text, other: Text) -> float | None:
        """None for a later release's scheme. Raises ValueError if it names no scheme at all."""
        if not fingerprint.partition("/v")[2].isdigit():
            raise ValueError(f"{fingerprint!r} has no version")
        scheme = Scheme.parse(fingerprint)
        if not 1 <= scheme.version <= VERSION:
            return None
        shingled = self._shingler(scheme).shingle([one[0], other[0]], [one[1], other[1]])
        either = len(np.unique(shingled.shingles))
        return (len(shingled.shingles) - either) / max(either, 1)

    def relations(self, one: Text, other: Text) -> Iterator[tuple[str | None, float]]:
        """A relation and its score under each version of the scheme, since a link names none."""
        from firstcopy.matching.stories.related import score_of  # it takes a while to import

        scheme = Scheme.parse(self._settings.shingle)
        for version in range(VERSION, 0, -1):
            yield score_of(self._shingler(replace(scheme, version=version)), one, other)
