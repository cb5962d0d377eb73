"""A duplicate's similarity to its original, worked out again from the two texts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Protocol

import numpy as np

from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.scheme import VERSION, Scheme
from firstcopy.signing.shingler import Shingler


class Worded(Protocol):
    """As much of an event as its shingles depend on. Its scope says what to ignore."""

    @property
    def scope(self) -> str | None: ...
    @property
    def title(self) -> str: ...
    @property
    def text(self) -> str: ...


class SimilarityMeter:
    """Follows the scheme that the lineage names, which need not be the one in the settings."""

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._shingler = cache(partial(Shingler, settings))
        self._scope_shingler = cache(lambda name, scheme: Shingler(settings.of_scope(name), scheme))

    def similarities(
        self, fingerprint: str, pairs: Sequence[tuple[Worded, Worded]]
    ) -> list[float] | None:
        """None for a later release's scheme. Raises ValueError if it names no scheme at all."""
        if not fingerprint.partition("/v")[2].isdigit():
            raise ValueError(f"{fingerprint!r} has no version")
        scheme = Scheme.parse(fingerprint)
        if not 1 <= scheme.version <= VERSION:
            return None
        parts = ((one.title, one.text, one.scope) for one in chain.from_iterable(pairs))
        titles, texts, scopes = zip(*parts, strict=True)
        shingled = self._shingler(scheme).shingle(titles, texts, (), scopes).texts
        sizes = np.diff(shingled.shingle_bounds[::2])
        # A text's shingles are distinct, so one that occurs twice in a pair is in both.
        keys = np.repeat(np.arange(len(pairs)) << 32, sizes) | shingled.shingles
        keys.sort()
        shared = np.bincount(keys[1:][keys[1:] == keys[:-1]] >> 32, minlength=len(pairs))
        found: list[float] = (shared / np.maximum(sizes - shared, 1)).tolist()
        return found

    def relations(self, one: Worded, other: Worded) -> Iterator[tuple[str | None, float]]:
        """A relation and its score under each version of the scheme, since a link names none."""
        from firstcopy.matching.stories.related import score_of  # it takes a while to import

        scheme = Scheme.parse(self._settings.shingle)
        scope = one.scope if one.scope in self._settings.scopes else None
        for version in range(VERSION, 0, -1):
            shingler = self._scope_shingler(scope, replace(scheme, version=version))
            yield score_of(shingler, (one.title, one.text), (other.title, other.text))
