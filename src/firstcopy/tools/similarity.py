"""A duplicate's similarity to its original, worked out again from the two texts."""

import numpy as np

from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.scheme import VERSION, Scheme
from firstcopy.signing.shingler import Shingler

Text = tuple[str, str]  # title and text


class Measure:
    """Follows the scheme that the lineage names, which need not be the one in the settings."""

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._shinglers: dict[str, Shingler] = {}

    def similarity(self, fingerprint: str, one: Text, other: Text) -> float | None:
        """None for a later release's scheme. Raises ValueError if it names no scheme at all."""
        if not fingerprint.partition("/v")[2].isdigit():
            raise ValueError(f"{fingerprint!r} has no version")
        scheme = Scheme.parse(fingerprint)
        if not 1 <= scheme.version <= VERSION:
            return None
        if fingerprint not in self._shinglers:
            self._shinglers[fingerprint] = Shingler(self._settings, scheme)
        shingled = self._shinglers[fingerprint].shingle([one[0], other[0]], [one[1], other[1]])
        either = len(np.unique(shingled.shingles))
        return (len(shingled.shingles) - either) / max(either, 1)
