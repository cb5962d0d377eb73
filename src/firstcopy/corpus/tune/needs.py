"""How many events a stream has in its window, and what it takes to remember them."""

from bisect import bisect_left

from firstcopy.corpus.tune.model import Sizing
from firstcopy.corpus.tune.sample import Sample
from firstcopy.corpus.tune.trial import Trial
from firstcopy.settings.units import FOREVER, MILLISECONDS
from firstcopy.store.sizing import estimate

STREAM_SIZES = (10**6, 10**7, 10**8, 10**9)
OUTLIERS = 20  # one time in so many, at either end, is left out of the rate
YEAR = 365 * MILLISECONDS["d"]  # stands in for a window of forever
WINDOWS_ON_DISK = 1.5  # late events must still meet their originals, and expiry goes in steps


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
