"""From the trials' verdicts to the figures and examples of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from firstcopy.corpus.tune.command_line import CommandLine
from firstcopy.corpus.tune.model import (
    Bin,
    Choice,
    ExamplePair,
    Family,
    FamilyMember,
    Report,
    Step,
    Story,
)
from firstcopy.corpus.tune.sample import Sample
from firstcopy.corpus.tune.trial import Trial, busiest_window, sizing, span_of
from firstcopy.events.model import Event
from firstcopy.matching.verdict import Original
from firstcopy.settings.units import FOREVER, MILLISECONDS
from firstcopy.web.pages.text import headline

PAIRS = 4  # on each side of a threshold
FAMILIES = 8
MEMBERS = 5
BINS = 20

Copy = tuple[Event, Original]


def build_report(sample: Sample, trials: list[Trial], command: CommandLine) -> Report:
    """The trials are in rising order of threshold, and then those of --set-aside."""
    choices = [trial for trial in trials if trial.set_aside]
    trials = [trial for trial in trials if not trial.set_aside]
    [given] = [trial for trial in trials if trial.threshold == sample.settings.threshold]
    reasons = Counter(verdict.reason for verdict in trials[0].verdicts)
    window, span = sample.settings.window, span_of(sample)
    in_window, projected = busiest_window(sample, span)
    steps = _Steps(sample, trials, in_window)
    return Report(
        command=command.tune(),
        inputs=sample.inputs,
        scope=command.scope,
        section=command.section(sample.settings.threshold),
        events=len(sample.events),
        unchecked=reasons["unchecked"],
        unreadable=reasons["error"],
        span_seconds=span / 1000 if span else None,
        events_per_day=len(sample.events) * MILLISECONDS["d"] / span if span else None,
        busiest_window=in_window or None,
        projected=projected,
        window_seconds=None if window == FOREVER else window / 1000,
        threshold=sample.settings.threshold,
        notes=list(_notes(sample, trials[0], span)),
        histogram=_histogram(trials[0]),
        steps=[steps.of(trial) for trial in trials],
        links=dict(Counter(v.relation for v in given.verdicts if v.relation).most_common()),
        set_aside=[steps.choice(trial) for trial in choices],
    )


class _Steps:
    def __init__(self, sample: Sample, trials: list[Trial], in_window: int) -> None:
        self._sample, self._events = sample, sample.events
        self._indexes = {event.record.source: index for index, event in enumerate(sample.events)}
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
            kept_as_boilerplate=self._nearest(self._boilerplate(trial), 1.0),
            families=self._families(copies, trial),
            sizing=sizing(self._sample, trial, self._in_window),
        )

    def choice(self, trial: Trial) -> Choice:
        removed = sum(verdict.outcome == "duplicate" for verdict in trial.verdicts)
        retold = (
            (event, verdict.original)
            for event, verdict in zip(self._events, trial.verdicts, strict=True)
            if verdict.outcome == "duplicate" and verdict.relation and verdict.original
        )
        return Choice(
            set_aside=",".join(trial.set_aside),
            removed=removed,
            more=removed - len(self._copies[trial.threshold]),
            share=removed / len(self._events),
            examples=self._nearest(retold, 0.0) if len(trial.set_aside) == 1 else [],
        )

    def _spared(self, trial: Trial) -> Iterator[Copy]:
        """Pairs that a lower threshold found, and of which this one keeps both."""
        lower = (copies for found_at, copies in self._copies.items() if found_at < trial.threshold)
        return (
            (event, original)
            for copies in lower
            for event, original in copies
            if original.similarity < trial.threshold
            and trial.verdicts[self._indexes[event.record.source]].reason == "new"
            and trial.verdicts[self._indexes[original.source]].outcome == "clean"
        )

    def _nearest(self, copies: Iterable[Copy], threshold: float) -> list[ExamplePair]:
        """No story is in two pairs, or one template could fill the list."""
        pairs: list[ExamplePair] = []
        shown: set[str] = set()
        for event, original in sorted(copies, key=lambda copy: abs(copy[1].similarity - threshold)):
            sources = event.record.source, original.source
            if shown.isdisjoint(sources):
                shown.update(sources)
                pairs.append(
                    ExamplePair(original.similarity, self._story(original.source), _story(event))
                )
                if len(pairs) == PAIRS:
                    break
        return pairs

    def _different(self, trial: Trial) -> list[ExamplePair]:
        closest: dict[str, Copy] = {}
        for event, verdict in zip(self._events, trial.verdicts, strict=True):
            if (kind := verdict.difference) and (original := verdict.original):
                pairs = closest.get(kind, (event, original)), (event, original)
                closest[kind] = max(pairs, key=lambda pair: pair[1].similarity)
        return [
            ExamplePair(original.similarity, self._story(original.source), _story(event), kind)
            for kind, (event, original) in sorted(closest.items())
        ]

    def _boilerplate(self, trial: Trial) -> Iterator[Copy]:
        for event, verdict in zip(self._events, trial.verdicts, strict=True):
            if verdict.reason == "boilerplate" and verdict.original:
                yield event, verdict.original

    def _families(self, copies: list[Copy], trial: Trial) -> list[Family]:
        families = defaultdict(list)
        for copy in copies:
            families[copy[1].source].append(copy)
        largest = sorted(families.values(), key=len, reverse=True)[:FAMILIES]
        return [self._family(own, trial) for own in largest]

    def _family(self, copies: list[Copy], trial: Trial) -> Family:
        first = self._events[self._indexes[copies[0][1].source]]
        verdicts = (trial.verdicts[self._indexes[event.record.source]] for event, _ in copies)
        members = [
            FamilyMember(original.similarity, _story(event), _other_headline(first, event))
            for event, original in copies
        ]
        members.sort(key=lambda member: (not member.other_headline, member.similarity))
        return Family(
            original=_story(first),
            copies=len(members),
            exact=sum(verdict.reason == "exact" for verdict in verdicts),
            least_similarity=min(member.similarity for member in members),
            other_headlines=sum(member.other_headline for member in members),
            members=members[:MEMBERS],
        )

    def _story(self, source: str) -> Story:
        return _story(self._events[self._indexes[source]])


def _story(event: Event) -> Story:
    return Story(event.id, event.record.source, headline(event.title, event.text))


def _other_headline(original: Event, copy: Event) -> bool:
    one, other = ("".join(filter(str.isalnum, e.title.casefold())) for e in (original, copy))
    return bool(one and other) and one != other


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


def _notes(sample: Sample, trial: Trial, span: float) -> Iterator[str]:
    unreadable = (
        f"{event.record.source}: {verdict.error}"
        for event, verdict in zip(sample.events, trial.verdicts, strict=True)
        if verdict.error
    )
    if first := next(unreadable, None):
        yield f"Some records would be dead letters. The first is {first}"
    if sample.settings.set_aside:
        yield "The share at each threshold counts copies only. --set-aside is tried separately."
    if sample.settings.scopes.keys() & {event.scope for event in sample.events}:
        yield (
            "Some scopes have settings of their own, which hold at every threshold here. "
            "To tune one of them, set --for-scope."
        )
    if sample.filled_memory:
        yield "The sample is as large as --memory allows."
    if not sample.timed:
        yield "The events have no times, so the window and the rate play no part. Set --time."
    elif span < sample.settings.window:
        yield (
            "The sample is shorter than the window. Copies of events before it are not seen, "
            "so the stream's share may be higher."
        )
