"""The real engine, run over the sample at one threshold.

One list of similar pairs could not stand in for this. Only kept events are originals, so each
threshold changes what later events are compared with.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.errors import FirstcopyError
from firstcopy.events.batches import batches
from firstcopy.matching.engine import HOLD_EXPIRY, Engine
from firstcopy.matching.verdict import Verdict
from firstcopy.tools.tune.sample import Sample

STEPS = [percent / 100 for percent in range(50, 101, 5)]


@dataclass(frozen=True)
class Trial:
    threshold: float
    verdicts: list[Verdict]
    originals: int  # in the index at the end
    entry_bytes: float  # on average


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
        for events in batches(sample.events, lambda event: len(event.text)):
            batch = engine.sign(events)
            judgement = engine.judge(batch, HOLD_EXPIRY)
            engine.store.apply(judgement.delta)
            verdicts += judgement.verdicts
            sizes += map(len, judgement.delta.entries)
        originals = engine.store.originals
    if not sizes:
        raise FirstcopyError("no event has any words to compare. Check --text and --ignore.")
    return Trial(threshold, verdicts, originals, sum(sizes) / len(sizes))
