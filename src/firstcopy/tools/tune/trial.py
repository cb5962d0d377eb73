"""The real engine, run over the sample at one threshold.

One list of similar pairs could not stand in for this. Only kept events are originals, so each
threshold changes what later events are compared with.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from firstcopy.errors import FirstcopyError
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event
from firstcopy.matching.engine import HOLD_EXPIRY, Engine
from firstcopy.matching.verdict import Verdict
from firstcopy.tools.tune.sample import Sample

STEPS = [percent / 100 for percent in range(50, 101, 5)]
BATCH_EVENTS = 4000
BATCH_CHARACTERS = 4 * 2**20
EVENTS_TO_DIAGNOSE = 500


@dataclass(frozen=True)
class Trial:
    threshold: float
    verdicts: list[Verdict]
    originals: int  # in the index at the end
    shingles_each: float


def thresholds(sample: Sample) -> list[float]:
    return sorted({*STEPS, sample.settings.threshold})


def run_trial(sample: Sample, threshold: float) -> Trial:
    settings = sample.settings.model_copy(update={"threshold": threshold})
    verdicts: list[Verdict] = []
    sizes: list[int] = []
    with (
        TemporaryDirectory(prefix="firstcopy-tune-") as directory,
        Engine(settings, Path(directory), table=sample.table) as engine,
    ):
        for events in _batches(sample.events):
            batch = engine.sign(events)
            judgement = engine.judge(batch, HOLD_EXPIRY)
            engine.store.apply(judgement.delta)
            verdicts += judgement.verdicts
            sizes += np.diff(batch.shingled.bounds).tolist()
        originals = engine.store.originals
    kept = [
        size
        for size, verdict in zip(sizes, verdicts, strict=True)
        if size and verdict.outcome == "clean"
    ]
    if not kept:
        records = [event.record for event in sample.events[:EVENTS_TO_DIAGNOSE]]
        raise FirstcopyError(Decoder(settings).no_text_message(records))
    return Trial(threshold, verdicts, originals, sum(kept) / len(kept))


def _batches(events: list[Event]) -> Iterator[list[Event]]:
    start = size = 0
    for end, event in enumerate(events, 1):
        size += len(event.text)
        if end - start == BATCH_EVENTS or size >= BATCH_CHARACTERS or end == len(events):
            yield events[start:end]
            start, size = end, 0
