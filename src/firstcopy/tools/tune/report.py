"""From the trials' verdicts to the figures and examples of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from firstcopy.events.model import Event
from firstcopy.matching.verdict import Original
from firstcopy.settings.units import FOREVER, MILLISECONDS
from firstcopy.store.sizing import estimate
from firstcopy.tools.tune.model import Bin, Family, Pair, Report, Sizing, Step, Story
from firstcopy.tools.tune.sample import Sample
from firstcopy.tools.tune.trial import Trial

PAIRS = 4  # on each side of a threshold
FAMILIES = 8
BINS = 20
HEADLINE_LENGTH = 140
STREAM_SIZES = (10**6, 10**7, 10**8, 10**9)
OUTLIERS = 20  # one time in so many, at either end, is left out of the rate
DAY = MILLISECONDS["d"]
YEAR = 365 * DAY

Copy = tuple[Event, Original]


def build_report(sample: Sample, trials: list[Trial]) -> Report:
    """The trials are in rising order of threshold."""
    reasons = Counter(verdict.reason for verdict in trials[0].verdicts)
    window, span = sample.settings.window, _span(sample)
    per_day = len(sample.events) * DAY / span if span else None
    in_window = per_day and round(per_day * (YEAR if window == FOREVER else window) / DAY)
    steps = _Steps(sample, trials, int(in_window or 0))
    return Report(
        inputs=sample.inputs,
        events=len(sample.events),
        unchecked=reasons["unchecked"],
        unreadable=reasons["error"],
        span_seconds=span / 1000 if span else None,
        events_per_day=per_day,
        window_seconds=None if window == FOREVER else window / 1000,
        threshold=sample.settings.threshold,
        notes=list(_notes(sample, trials[0], span)),
        histogram=_histogram(trials[0]),
        steps=[steps.of(trial) for trial in trials],
    )


class _Steps:
    def __init__(self, sample: Sample, trials: list[Trial], in_window: int) -> None:
        self._events = sample.events
        self._places = {event.record.source: place for place, event in enumerate(sample.events)}
        self._copies = {trial.threshold: list(_copies(sample, trial)) for trial in trials}
        self._bytes = _bytes(sample.events)
        self._in_window = in_window

    def of(self, trial: Trial) -> Step:
        copies = self._copies[trial.threshold]
        reasons = Counter(verdict.reason for verdict in trial.verdicts)
        return Step(
            threshold=trial.threshold,
            removed=len(copies),
            share=len(copies) / len(self._events),
            share_of_bytes=_bytes(event for event, _ in copies) / max(self._bytes, 1),
            exact=reasons["exact"],
            near=reasons["near"],
            boilerplate=reasons["boilerplate"],
            differs=dict(
                Counter(v.difference for v in trial.verdicts if v.difference).most_common()
            ),
            just_removed=self._nearest(copies, trial.threshold),
            just_kept=self._nearest(self._spared(trial), trial.threshold),
            kept_as_different=self._different(trial),
            families=self._families(copies, trial),
            sizing=self._sizing(trial),
        )

    def _spared(self, trial: Trial) -> Iterator[Copy]:
        """Pairs that a lower threshold found, and of which this one keeps both."""
        lower = (copies for found_at, copies in self._copies.items() if found_at < trial.threshold)
        return (
            (event, original)
            for copies in lower
            for event, original in copies
            if original.similarity < trial.threshold
            and trial.verdicts[self._places[event.record.source]].reason == "new"
            and trial.verdicts[self._places[original.source]].outcome == "clean"
        )

    def _nearest(self, copies: Iterable[Copy], threshold: float) -> list[Pair]:
        """No story is in two pairs, or one template could fill the list."""
        pairs: list[Pair] = []
        shown: set[str] = set()
        for event, original in sorted(copies, key=lambda copy: abs(copy[1].similarity - threshold)):
            sources = event.record.source, original.source
            if shown.isdisjoint(sources):
                shown.update(sources)
                pairs.append(Pair(original.similarity, self._story(original.source), _story(event)))
                if len(pairs) == PAIRS:
                    break
        return pairs

    def _different(self, trial: Trial) -> list[Pair]:
        closest: dict[str, Copy] = {}
        for event, verdict in zip(self._events, trial.verdicts, strict=True):
            if (kind := verdict.difference) and (original := verdict.original):
                pairs = closest.get(kind, (event, original)), (event, original)
                closest[kind] = max(pairs, key=lambda pair: pair[1].similarity)
        return [
            Pair(original.similarity, self._story(original.source), _story(event), kind)
            for kind, (event, original) in sorted(closest.items())
        ]

    def _families(self, copies: list[Copy], trial: Trial) -> list[Family]:
        members = defaultdict(list)
        for event, original in copies:
            verdict = trial.verdicts[self._places[event.record.source]]
            members[original.source].append((original.similarity, verdict.reason == "exact"))
        largest = sorted(members.items(), key=lambda family: -len(family[1]))[:FAMILIES]
        return [
            Family(self._story(source), len(own), sum(exact for _, exact in own), min(own)[0])
            for source, own in largest
        ]

    def _sizing(self, trial: Trial) -> list[Sizing]:
        rows = []
        for events in sorted({*STREAM_SIZES, self._in_window} - {0}):
            originals = events * trial.originals // len(self._events)
            needs = estimate(originals, trial.entry_bytes, trial.threshold)
            sizes = needs.disk_bytes, needs.changelog_bytes, needs.memory_bytes
            rows.append(Sizing(events, events == self._in_window, *sizes))
        return rows

    def _story(self, source: str) -> Story:
        return _story(self._events[self._places[source]])


def _story(event: Event) -> Story:
    headline = " ".join((event.title.strip() or event.text)[: 10 * HEADLINE_LENGTH].split())
    if len(headline) > HEADLINE_LENGTH:
        headline = headline[:HEADLINE_LENGTH] + "…"
    return Story(event.id, event.record.source, headline)


def _copies(sample: Sample, trial: Trial) -> Iterator[Copy]:
    for event, verdict in zip(sample.events, trial.verdicts, strict=True):
        if verdict.outcome == "duplicate" and verdict.original:
            yield event, verdict.original


def _bytes(events: Iterable[Event]) -> int:
    return sum(len(event.record.value or b"") for event in events)


def _histogram(lowest: Trial) -> list[Bin]:
    edges = [round(0.5 + step / BINS / 2, 3) for step in range(BINS + 1)]
    counts = Counter(
        max(edge for edge in edges[:-1] if edge <= verdict.original.similarity)
        for verdict in lowest.verdicts
        if verdict.reason == "near" and verdict.original
    )
    return [Bin(start, end, counts[start]) for start, end in pairwise(edges)]


def _span(sample: Sample) -> float:
    """The milliseconds that the sample covers, judged by its middle so that strays do no harm."""
    times = sorted(event.time for event in sample.events)
    if not sample.timed or len(times) < OUTLIERS:
        return 0
    middle = times[len(times) // OUTLIERS : -(len(times) // OUTLIERS)]
    return (middle[-1] - middle[0]) * len(times) / (len(middle) - 1)


def _notes(sample: Sample, trial: Trial, span: float) -> Iterator[str]:
    unreadable = (
        f"{event.record.source}: {verdict.error}"
        for event, verdict in zip(sample.events, trial.verdicts, strict=True)
        if verdict.error
    )
    if first := next(unreadable, None):
        yield f"Some records would be dead letters. The first is {first}"
    if sample.filled_memory:
        yield "The sample is as large as --memory allows."
    if not sample.timed:
        yield "The events have no times, so the window and the rate play no part. Set --time."
    elif span < sample.settings.window:
        yield (
            "The sample is shorter than the window. Copies of events before it are not seen, "
            "so the stream's share may be higher."
        )
