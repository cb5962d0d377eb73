"""The settings of every scope, as arrays for the judge."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstcopy.events.origins import names_of_input
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.rules.comparison import kinds_that_keep
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.columns import Columns

# The columns of a table of scopes. KEEPING has a bit for each kind of change that keeps an event.
(
    WINDOW, KEEPING, COMPARE_EDITS, STRICT_NUMBERS, TAGS, IDS_ARE_LABELS, STORIES,
    EXCERPTS_ASIDE, REWRITES_ASIDE,
) = range(9)  # fmt: skip


class ScopeRules(NamedTuple):
    """Row 0 has the common settings, and each scope with a section has a row of its own."""

    table: Int64s
    thresholds: NDArray[np.float64]
    table_input: bool  # compacted, so that ids count across scopes


class Scopes:
    def __init__(self, settings: EngineSettings, table_input: bool) -> None:
        self._settings = settings
        self._rows: dict[str | None, int] = {one: row for row, one in enumerate(settings.scopes, 1)}
        sections = [settings, *map(settings.of_scope, settings.scopes)]
        table = np.array([_row(section, table_input) for section in sections], np.int64)
        thresholds = np.array([section.threshold for section in sections], np.float64)
        self.rules = ScopeRules(table, thresholds, table_input)
        self.longest_window = int(table[:, WINDOW].max())
        self.has_preferences = any(section.prefer for section in sections)

    def rows_of(self, scopes: Sequence[str | None]) -> Int64s:
        if not self._rows:
            return np.zeros(len(scopes), np.int64)
        return np.fromiter(map(self._rows.get, scopes, repeat(0)), np.int64, len(scopes))

    def preferences(self, entries: Columns) -> list[int]:
        """Where each one's origin stands in the --prefer of its scope."""
        prefer = self._settings.by_scope("prefer", entries.scopes.tolist())
        partitions = [(source or "").rpartition(":")[0] for source in entries.sources]
        return list(map(preference, prefer, entries.origins, partitions))


@lru_cache(maxsize=2**14)
def preference(prefer: tuple[str, ...], origin: str | None, partition: str) -> int:
    """0 for the best. All origins that are not listed share the last place."""
    names = [origin] if origin else names_of_input(partition)
    return next((prefer.index(name) for name in names if name in prefer), len(prefer))


def _row(settings: EngineSettings, table_input: bool) -> list[int]:
    return [
        settings.window,
        kinds_that_keep(settings),
        settings.revisions == "compare",
        settings.numbers == "strict",
        settings.mode == "tag",
        # The key of a compacted input always names what it replaces.
        settings.revisions == "ignore" and not table_input,
        settings.stories == "on",
        "excerpts" in settings.set_aside,
        "rewrites" in settings.set_aside,
    ]
