"""Settings that would change an example's verdicts. The engine tries each before it is shown."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from firstcopy.corpus.tune.command_line import flags
from firstcopy.corpus.tune.model import ExamplePair, Family
from firstcopy.corpus.tune.sample import Sample
from firstcopy.corpus.tune.trial import Trial, run_trial
from firstcopy.lineage.diff import word_diff
from firstcopy.matching.changes import ChangeFinder
from firstcopy.matching.verdict import Verdict
from firstcopy.settings.differences import ALLOWED_BY_PRESET, DIFFERENCES
from firstcopy.web.pages.comparison import COMPARED_CHARACTERS
from firstcopy.web.pages.text import tidy

Settings = tuple[tuple[str, object], ...]  # by name, those that differ from the sample's

Span = tuple[int, int]


class Remedy(NamedTuple):
    what: str  # it does, as the subject of a sentence
    flags: str
    kept: int = 0  # how many of a family's members it keeps


class Remedies:
    def __init__(self, sample: Sample, trials: list[Trial], finder: ChangeFinder) -> None:
        """The trials are those of the thresholds, in rising order."""
        self._sample, self._trials, events = sample, trials, sample.events
        self._indexes = {event.record.source: at for at, event in enumerate(events)}
        self._passages = SharedPassages()
        self._verdicts = cache(partial(_verdicts, sample))
        self._compared = cache(lambda one, other: finder.compare(events[one], events[other]))

    def to_set_aside(self, pair: ExamplePair) -> list[str]:
        """Flags that would each make a copy of an event that was kept though it is similar."""
        original, later = (self._indexes[each.source] for each in (pair.original, pair.later))
        settings, found = self._sample.settings, self._compared(original, later)
        needed = found.kinds - settings.allowed if settings.differences == "keep" else frozenset()
        always: Settings = (("boilerplate", "off"),) if found.boilerplate else ()
        choices = [always]
        if needed:
            choices = [(*always, ("allow", _in_order({*settings.allow, *needed})))]
            presets = ALLOWED_BY_PRESET if settings.preset is None else ()
            choices += [(*always, ("preset", preset)) for preset in presets]
        # The pair reaches every threshold at which it is shown, so one trial serves for all.
        lowest = self._trials[0].threshold
        return [
            flags(**dict(changed))
            for changed in choices
            if changed and self._verdicts(original, (later,), lowest, changed)[0].outcome != "clean"
        ]

    def to_keep(self, family: Family, threshold: float) -> list[Remedy]:
        """For the members that the page lists. Those that keep the most come first."""
        original = self._indexes[family.original.source]
        members = tuple(self._indexes[member.copy.source] for member in family.members)
        found = [self._higher_threshold(members, threshold)]
        for changed, remedy in self._stricter(original, members):
            kept = _kept(self._verdicts(original, members, threshold, changed))
            found.append(remedy._replace(kept=kept))
        return sorted((each for each in found if each.kept), key=lambda each: -each.kept)

    def _higher_threshold(self, members: tuple[int, ...], threshold: float) -> Remedy:
        """The lowest of those that keep the most."""
        higher = (
            Remedy(
                "A higher threshold",
                flags(threshold=trial.threshold),
                _kept([trial.verdicts[at] for at in members]),
            )
            for trial in self._trials
            if trial.threshold > threshold
        )
        return max(higher, key=lambda remedy: remedy.kept, default=Remedy("", ""))

    def _stricter(
        self, original: int, members: tuple[int, ...]
    ) -> Iterator[tuple[Settings, Remedy]]:
        settings, events = self._sample.settings, self._sample.events
        for name, strict in (("differences", "keep"), ("boilerplate", "on")):
            if getattr(settings, name) != strict:
                yield ((name, strict),), Remedy(f"Looking for {name}", flags(**{name: strict}))
        kinds = {kind for at in members for kind in self._compared(original, at).kinds}
        if settings.differences == "keep" and kinds & settings.allowed:
            fewer = _in_order(settings.allowed - kinds)
            given = " and ".join(
                f"--{name}" for name in ("preset", "allow") if getattr(settings, name)
            )
            what = (
                f"Allowing fewer kinds, in place of your {given},"
                if fewer
                else f"Leaving out {given}"
            )
            yield (("preset", None), ("allow", fewer)), Remedy(what, flags(allow=fewer))
        texts = [events[at].text for at in members]
        if passage := self._passages.longest(events[original].text, texts):
            what = "Leaving out the longest passage that they share"
            yield (("ignore", (*settings.ignore, passage)),), Remedy(what, flags(ignore=passage))


def _verdicts(
    sample: Sample, original: int, later: tuple[int, ...], threshold: float, changed: Settings
) -> list[Verdict]:
    """The verdicts on the later events, in a run of nothing but them and the original."""
    events = [sample.events[at] for at in (original, *sorted(later))]
    return run_trial(replace(sample, events=events), threshold, **dict(changed)).verdicts[1:]


def _kept(verdicts: list[Verdict]) -> int:
    """An event of which nothing is left to compare has not been told from its original."""
    return sum(one.outcome == "clean" and one.reason != "unchecked" for one in verdicts)


def _in_order(kinds: Collection[str]) -> tuple[str, ...]:
    return tuple(kind for kind in DIFFERENCES if kind in kinds)


class SharedPassages:
    def __init__(self) -> None:
        self._common = cache(_common)  # most families come up at several thresholds

    def longest(self, original: str, copies: Sequence[str]) -> str:
        original, *copies = (tidy(text[:COMPARED_CHARACTERS]) for text in (original, *copies))
        shared = [(0, len(original))]
        for copy in copies:
            shared = list(_overlaps(shared, self._common(original, copy)))
        start, end = max(shared, key=lambda span: span[1] - span[0], default=(0, 0))
        return " ".join(original[start:end].split())


def _common(original: str, copy: str) -> list[Span]:
    """The stretches of the original that the copy has as well."""
    spans, at = [], 0
    for passage in word_diff(original, copy):
        if not passage.changed:
            spans.append((at, at + len(passage.before)))
        at += len(passage.before)
    return spans


def _overlaps(some: list[Span], others: list[Span]) -> Iterator[Span]:
    both = ((max(a, c), min(b, d)) for a, b in some for c, d in others)
    return ((start, end) for start, end in both if start < end)
