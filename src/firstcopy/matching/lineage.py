"""The evidence that goes out with an event: where it came from, and what it resembles."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from firstcopy.events.columnar import Events, indexes_of, picked
from firstcopy.events.model import name_of
from firstcopy.kernels.compiling import Bools
from firstcopy.matching.verdict import REASONS, Original, Verdicts
from firstcopy.settings.engine import EngineSettings

Lineage = dict[str, str | float]
Lineages = dict[str, list[Any]]  # a column for each name, with None where an event lacks it

_REASONS = np.array([*REASONS, None], object)  # by code, and None for -1
_FIRST, _END = np.datetime64("0001", "ms"), np.datetime64("10000", "ms")


def lineages(events: Events, verdicts: Verdicts, settings: EngineSettings, scheme: str) -> Lineages:
    threshold, count = settings.threshold, len(verdicts)
    resembling = indexes_of(verdicts.originals)
    originals: list[Original] = picked(verdicts.originals, resembling)

    def spread(values: list[Any]) -> list[Any]:
        """From a value for each event that has an original."""
        if len(values) == count:
            return values
        column: list[Any] = [None] * count
        for index, value in zip(resembling, values, strict=True):
            column[index] = value
        return column

    def reasons(present: Bools) -> list[Any]:
        column: list[Any] = _REASONS.take(np.where(present, verdicts.codes, -1)).tolist()
        return column

    similarities = [one.similarity for one in originals]
    columns: Lineages = {
        "source": events.records.sources,
        "error": verdicts.errors,
        "reason": reasons(in_clean(verdicts, settings)),
        "id": spread(picked(events.names, resembling)),
        "original_id": spread([name_of(one.id, one.source) for one in originals]),
        "original_source": spread([one.source for one in originals]),
        "original_time": spread(_as_texts([one.time for one in originals])),
        "similarity": spread(list(map(rounded, similarities, repeat(threshold)))),
        "match": reasons(verdicts.have("duplicate")),
        "difference": verdicts.differences,
        "threshold": spread([threshold] * len(originals)),
        "scheme": spread([scheme] * len(originals)),
    }
    if settings.stories == "on":
        # No threshold or shingle has a part in a link's score.
        for position in indexes_of(verdicts.relations):
            columns["threshold"][position] = columns["scheme"][position] = None
        columns |= {"story": verdicts.stories, "relation": verdicts.relations}
    return columns


def in_clean(verdicts: Verdicts, settings: EngineSettings) -> Bools:
    return ~verdicts.have("dead_letter") if settings.mode == "tag" else verdicts.have("clean")


def rows_of(columns: Lineages) -> Iterator[Lineage]:
    for row in zip(*columns.values(), strict=True):
        yield {name: value for name, value in zip(columns, row, strict=True) if value is not None}


def as_text(milliseconds: int) -> str:
    return _as_texts([milliseconds])[0]


def _as_texts(milliseconds: list[int]) -> list[str]:
    """A record may be stamped with any 64-bit number. One that is no date stays a number."""
    moments = np.array(milliseconds, "datetime64[ms]")
    texts: list[str] = np.datetime_as_string(moments, timezone="UTC").tolist()
    for position in np.flatnonzero(~((moments >= _FIRST) & (moments < _END))):
        texts[position] = str(milliseconds[position])
    return texts


@lru_cache(maxsize=2**14, typed=True)  # ratios of small counts recur, and `round` is slow
def rounded(similarity: float, threshold: float) -> float:
    """To four places, yet never up to 1 or down past the threshold."""
    least = threshold if similarity >= threshold else 0.0
    return 1.0 if similarity == 1 else max(least, min(round(similarity, 4), 0.9999))
