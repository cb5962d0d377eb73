"""A duplicate's similarity to its original, worked out again from the two texts."""

import numpy as np

from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.scheme import Scheme
from firstcopy.signing.shingler import Shingler

Text = tuple[str, str]  # title and text


class Measure:
    """Follows the scheme that the lineage names, which need not be the one in the settings."""

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._shinglers: dict[str, Shingler] = {}

    def similarity(self, fingerprint: str, one: Text, other: Text) -> float | None:
        """None for another version's scheme. Raises ValueError if it names no scheme at all."""
        spelling, _, version = fingerprint.partition("/v")
        scheme = Scheme.parse(spelling)
        if not version.isdigit():
            raise ValueError(f"{fingerprint!r} has no version")
        if scheme.fingerprint != fingerprint:
            return None
        if fingerprint not in self._shinglers:
            settings = self._settings.model_copy(update={"shingle": str(scheme)})
            self._shinglers[fingerprint] = Shingler(settings)
        shingled = self._shinglers[fingerprint].shingle([one[0], other[0]], [one[1], other[1]])
        either = len(np.unique(shingled.shingles))
        return (len(shingled.shingles) - either) / max(either, 1)
