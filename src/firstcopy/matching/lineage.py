"""The evidence that goes out with an event: where it came from, and what it resembles."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from firstcopy.events.columnar import Events, places
from firstcopy.events.model import name_of
from firstcopy.kernels.compiling import Bools
from firstcopy.matching.verdict import Original, Verdicts
from firstcopy.settings.engine import EngineSettings

Lineage = dict[str, str | float]
Lineages = dict[str, list[Any]]  # a column for each name, with None where an event lacks it

_NO_ORIGINAL = Original(None, "", 0, 0)
_FIRST, _END = np.datetime64("0001", "ms"), np.datetime64("10000", "ms")


def lineages(events: Events, verdicts: Verdicts, settings: EngineSettings, scheme: str) -> Lineages:
    threshold = settings.threshold
    originals = [original or _NO_ORIGINAL for original in verdicts.originals]
    resembling = np.array([original is not None for original in verdicts.originals], bool)

    def where(present: Any, column: Any) -> list[Any]:
        found: list[Any] = np.where(present, np.array(column, object), np.array(None)).tolist()
        return found

    columns: Lineages = {
        "source": events.records.sources,
        "error": verdicts.errors,
        "reason": where(in_clean(verdicts, settings), verdicts.reasons),
        "id": where(resembling, events.names),
        "original_id": where(resembling, [name_of(one.id, one.source) for one in originals]),
        "original_source": where(resembling, [one.source for one in originals]),
        "original_time": where(resembling, _as_texts([one.time for one in originals])),
        "similarity": where(resembling, [rounded(one.similarity, threshold) for one in originals]),
        "match": where(verdicts.have("duplicate"), verdicts.reasons),
        "difference": verdicts.differences,
        "threshold": where(resembling, threshold),
        "scheme": where(resembling, scheme),
    }
    if settings.stories == "on":
        # No threshold or shingle has a part in a link's score.
        for place in places(verdicts.relations):
            columns["threshold"][place] = columns["scheme"][place] = None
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
    for place in np.flatnonzero(~((moments >= _FIRST) & (moments < _END))):
        texts[place] = str(milliseconds[place])
    return texts


def rounded(similarity: float, threshold: float) -> float:
    """To four places, yet never up to 1 or down past the threshold."""
    least = threshold if similarity >= threshold else 0.0
    return 1.0 if similarity == 1 else max(least, min(round(similarity, 4), 0.9999))
