"""The evidence that goes out with an event: where it came from, and what it resembles."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from firstcopy.events.columnar import Events, indexes_of, picked
from firstcopy.events.model import name_of
from firstcopy.events.origins import origin_of
from firstcopy.events.retraction import Retraction
from firstcopy.kernels.compiling import Bools
from firstcopy.matching import codes
from firstcopy.matching.promotion import Promotion
from firstcopy.matching.verdict import REASONS, Original, Verdicts
from firstcopy.settings.engine import EngineSettings

Lineage = dict[str, str | float]
Lineages = dict[str, list[Any]]  # a column for each name, with None where an event lacks it

_REASONS = np.array([*REASONS, None], object)  # by code, and None for -1
_FIRST, _END = np.datetime64("0001", "ms"), np.datetime64("10000", "ms")


def lineages(events: Events, verdicts: Verdicts, settings: EngineSettings, scheme: str) -> Lineages:
    resembling, count = indexes_of(verdicts.originals), len(verdicts)
    thresholds = settings.by_scope("threshold", picked(events.scopes, resembling))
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
        "reason": reasons(in_clean(events, verdicts, settings)),
        "id": spread(picked(events.names, resembling)),
        "original_id": spread([name_of(one.id, one.source) for one in originals]),
        "original_source": spread([one.source for one in originals]),
        "original_time": spread(_as_texts([one.time for one in originals])),
        "similarity": spread(list(map(rounded, similarities, thresholds))),
        "match": reasons(verdicts.have("duplicate")),
        "difference": verdicts.differences,
        "threshold": spread(thresholds),
        "scheme": spread([scheme] * len(originals)),
    }
    if any(settings.in_any_scope("prefer")):
        named = zip(columns["original_id"], verdicts.reasons, strict=True)
        columns["replaces"] = [id if reason == "preferred" else None for id, reason in named]
    if any(settings.in_any_input("origin")):
        ours = (picked(one, resembling) for one in (events.origins, events.records.sources))
        columns["origin"] = spread(list(map(origin_of, *ours)))
        columns["original_origin"] = spread(
            [origin_of(one.origin, one.source) for one in originals]
        )
    if settings.has_stories:
        # No threshold or shingle has a part in a link's score.
        for position in indexes_of(verdicts.relations):
            columns["threshold"][position] = columns["scheme"][position] = None
        columns |= {"story": verdicts.stories, "relation": verdicts.relations}
    return columns


def in_clean(events: Events, verdicts: Verdicts, settings: EngineSettings) -> Bools:
    """The events that are kept, and the duplicates whose mode is tag."""
    if "tag" not in settings.in_any_scope("mode"):
        return verdicts.have("clean")
    tags = np.array([mode == "tag" for mode in settings.by_scope("mode", events.scopes)], bool)
    return np.where(tags, ~verdicts.have("dead_letter"), verdicts.have("clean"))


def retractions_of(
    events: Events, verdicts: Verdicts, promotions: Sequence[Promotion], settings: EngineSettings
) -> Iterator[Retraction]:
    """For each event that is replaced, or that comes back after that. The events include those.

    There are none where the mode is tag, since a trial takes nothing away.
    """
    back = {one.after + 1 + n for n, one in enumerate(promotions) if one.was_replaced}
    for index in sorted({*(verdicts.codes == codes.PREFERRED).nonzero()[0].tolist(), *back}):
        scope, own = (
            events.scopes[index] or None,
            (events.names[index], events.records.sources[index]),
        )
        if settings.by_scope("mode", [scope]) == ["tag"]:
            continue
        if index in back:
            yield Retraction(own[0], scope, own[1], "lifted", lifts="replaced")
        if verdicts.codes[index] == codes.PREFERRED and (old := verdicts.originals[index]):
            yield Retraction(name_of(old.id, old.source), scope, old.source, "replaced", *own)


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
