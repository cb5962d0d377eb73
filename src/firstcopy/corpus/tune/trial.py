"""The real engine, run over the sample at one threshold.

One list of similar pairs could not stand in for this. Only kept events are originals, so each
threshold changes what later events are compared with.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.corpus.tune.sample import Sample
from firstcopy.events.batches import batches
from firstcopy.matching.engine import HOLD_EXPIRY, Engine
from firstcopy.matching.verdict import Verdict

CHOICES = [("excerpts",), ("rewrites",), ("excerpts", "rewrites")]  # of --set-aside
STEPS = [percent / 100 for percent in range(50, 101, 5)]


@dataclass(frozen=True)
class Trial:
    threshold: float
    set_aside: tuple[str, ...]
    verdicts: list[Verdict]
    originals: int  # in the index at the end
    entry_bytes: float  # on average
    anchors: float  # likewise; none without stories


def thresholds(sample: Sample) -> list[float]:
    return sorted({*STEPS, sample.settings.threshold})


def choices(sample: Sample) -> list[tuple[str, ...]]:
    return CHOICES if sample.settings.stories == "on" else []


def run_trial(sample: Sample, threshold: float, **changed: object) -> Trial:
    """It sets aside nothing but copies, unless `set_aside` is among the changed settings."""
    settings = sample.settings.model_copy(
        update={"threshold": threshold, "set_aside": ()} | changed
    )
    verdicts: list[Verdict] = []
    sizes: list[int] = []
    anchors = 0
    with (
        TemporaryDirectory(prefix="firstcopy-tune-") as directory,
        Engine(settings, Path(directory), table=sample.table, durability="none") as engine,
    ):
        for events in batches(sample.events, lambda event: len(event.text)):
            batch = engine.sign(events)
            judgement = engine.judge(batch, HOLD_EXPIRY)
            engine.store.apply(judgement.delta)
            verdicts += judgement.verdicts
            sizes += map(len, judgement.delta.entries)
            if batch.anchors:
                anchors += int((batch.anchors.ends - batch.anchors.starts).sum())
        originals = engine.store.originals
    averages = sum(sizes) / max(len(sizes), 1), anchors / len(verdicts)
    return Trial(threshold, settings.set_aside, verdicts, originals, *averages)
