"""What a reference and --keep add to lineage, and to a table in Python or on Spark."""

from typing import Any

import numpy as np

from firstcopy.events.columnar import indexes_of
from firstcopy.matching import codes
from firstcopy.matching.annotation import column_types
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.cleaning import CleaningSettings

AGAINST = "against"  # of a duplicate: whether its original is in the reference
KEEP = "keep"  # of a duplicate: the setting
CLUSTER = "cluster"  # the id of the copy that was kept
REFERENCE_ID = "reference_id"  # where `original_id` is needed for the rows of the table itself
PASSAGE_TYPES = {"passage": "string", "passage_start": "int64", "passage_end": "int64"}

Leaks = list[bool | None]  # AGAINST of each event


def table_types(settings: CleaningSettings) -> dict[str, str]:
    """The columns that a table gains."""
    types = column_types(settings)
    types |= {CLUSTER: "string"} if settings.keep else {}
    types |= {REFERENCE_ID: "string"} if settings.keep and settings.against else {}
    return types | (PASSAGE_TYPES if settings.overlap else {})


def clusters(verdicts: Verdicts, leaks: Leaks, own: list[Any], originals: list[Any]) -> list[Any]:
    """For each event, the kept one that stands for it: itself, its original, or None."""
    names = own.copy()
    for at in np.flatnonzero(~verdicts.have("clean")).tolist():
        is_copy = leaks[at] is False and verdicts.codes[at] != codes.BLOCKED
        names[at] = originals[at] if is_copy else None
    return names


def passages(verdicts: Verdicts) -> dict[str, list[Any]]:
    starts: list[int | None] = [None] * len(verdicts)
    ends = starts.copy()
    for at in indexes_of(verdicts.words):
        if (original := verdicts.originals[at]) and original.span:
            starts[at], ends[at] = original.span
    return dict(zip(PASSAGE_TYPES, (verdicts.words, starts, ends), strict=True))
