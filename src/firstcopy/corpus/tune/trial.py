"""The real engine, run over the sample at one threshold.

One list of similar pairs could not stand in for this. Only kept events are originals, so each
threshold changes what later events are compared with.
"""

from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.corpus.tune.model import Sizing
from firstcopy.corpus.tune.sample import Sample
from firstcopy.events.batches import batches
from firstcopy.matching.engine import HOLD_EXPIRY, Engine
from firstcopy.matching.verdict import Verdict
from firstcopy.settings.units import FOREVER, MILLISECONDS
from firstcopy.store.sizing import estimate

CHOICES = [("excerpts",), ("rewrites",), ("excerpts", "rewrites")]  # of --set-aside
STEPS = [percent / 100 for percent in range(50, 101, 5)]

STREAM_SIZES = (10**6, 10**7, 10**8, 10**9)
OUTLIERS = 20  # one time in so many, at either end, is left out of the rate
YEAR = 365 * MILLISECONDS["d"]  # stands in for a window of forever
WINDOWS_ON_DISK = 1.5  # late events must still meet their originals, and expiry goes in steps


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
    scopes = {name: own | {"set_aside": ()} for name, own in sample.settings.scopes.items()}
    settings = sample.settings.model_copy(
        update={"threshold": threshold, "set_aside": (), "scopes": scopes} | changed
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
            judgement = engine.process(batch, HOLD_EXPIRY)
            verdicts += judgement.verdicts
            sizes += map(len, judgement.delta.entries)
            if batch.anchors:
                anchors += int((batch.anchors.ends - batch.anchors.starts).sum())
        originals = engine.store.originals
    averages = sum(sizes) / max(len(sizes), 1), anchors / len(verdicts)
    return Trial(threshold, settings.set_aside, verdicts, originals, *averages)


def span_of(sample: Sample) -> float:
    """The milliseconds that the sample covers, judged by its middle so that strays do no harm."""
    times = sorted(event.time for event in sample.events)
    if not sample.timed or len(times) < OUTLIERS:
        return 0
    middle = times[len(times) // OUTLIERS : -(len(times) // OUTLIERS)]
    return (middle[-1] - middle[0]) * len(times) / (len(middle) - 1)


def busiest_window(sample: Sample, span: float) -> tuple[int, bool]:
    """Its events, and whether they are projected from the rate of a sample that is too short."""
    if not span:
        return 0, False
    window = YEAR if sample.settings.window == FOREVER else sample.settings.window
    times = sorted(event.time for event in sample.events)
    counted = max(bisect_left(times, time + window) - first for first, time in enumerate(times))
    projected = round(len(times) * window / span) if span < window else 0
    return max(counted, projected), projected > counted


def sizing(sample: Sample, trial: Trial, in_window: int) -> list[Sizing]:
    windows = 1 if sample.settings.window == FOREVER else WINDOWS_ON_DISK
    rows = []
    for events in sorted({*STREAM_SIZES, in_window} - {0}):
        originals = round(windows * events * trial.originals / len(sample.events))
        needs = estimate(originals, trial.entry_bytes, trial.threshold, trial.anchors)
        sizes = needs.disk_bytes, needs.changelog_bytes, needs.memory_bytes
        rows.append(Sizing(events, events == in_window, *sizes))
    return rows
