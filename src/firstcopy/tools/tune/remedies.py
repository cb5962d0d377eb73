"""Settings that would change an example's verdicts. The engine tries each before it is shown."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from firstcopy.matching.verdict import Verdict
from firstcopy.tools.tune.command_line import flags, quoted
from firstcopy.tools.tune.model import Family
from firstcopy.tools.tune.passages import SharedPassages
from firstcopy.tools.tune.sample import Sample
from firstcopy.tools.tune.trial import Trial, run_trial

Settings = tuple[tuple[str, object], ...]  # by name, those that differ from the sample's


class Remedy(NamedTuple):
    flags: str
    kept: int  # how many of the family's members it keeps
    passage: str = ""  # that it leaves out of the comparison


class Remedies:
    def __init__(self, sample: Sample, trials: list[Trial]) -> None:
        """The trials are those of the thresholds, in rising order."""
        self._sample, self._trials = sample, trials
        self._places = {event.record.source: at for at, event in enumerate(sample.events)}
        self._passages, self._verdicts = SharedPassages(), cache(self._judged)

    def to_keep(self, family: Family, threshold: float) -> list[Remedy]:
        """For the members that the page lists. Those that keep the most come first."""
        original = self._places[family.original.source]
        members = tuple(self._places[member.copy.source] for member in family.members)
        found = [self._higher_threshold(members, threshold)]
        for changed, remedy in self._stricter(original, members):
            kept = _kept(self._verdicts(original, members, threshold, changed))
            found.append(remedy._replace(kept=kept))
        return sorted((each for each in found if each.kept), key=lambda each: -each.kept)

    def _higher_threshold(self, members: tuple[int, ...], threshold: float) -> Remedy:
        """The lowest of those that keep the most."""
        higher = (
            Remedy(flags(threshold=trial.threshold), _kept([trial.verdicts[at] for at in members]))
            for trial in self._trials
            if trial.threshold > threshold
        )
        return max(higher, key=lambda remedy: remedy.kept, default=Remedy("", 0))

    def _stricter(
        self, original: int, members: tuple[int, ...]
    ) -> Iterator[tuple[Settings, Remedy]]:
        settings, events = self._sample.settings, self._sample.events
        for name, strict in (("differences", "keep"), ("boilerplate", "on")):
            if getattr(settings, name) != strict:
                yield ((name, strict),), Remedy(flags(**{name: strict}), 0)
        texts = [events[at].text for at in members]
        if passage := self._passages.longest(events[original].text, texts):
            changed = (("ignore", (*settings.ignore, passage)),)
            yield changed, Remedy(f"--ignore {quoted(passage)}", 0, passage)

    def _judged(
        self, original: int, later: tuple[int, ...], threshold: float, changed: Settings
    ) -> list[Verdict]:
        """The verdicts on the later events, in a run of nothing but them and the original."""
        events = [self._sample.events[at] for at in (original, *sorted(later))]
        trial = run_trial(replace(self._sample, events=events), threshold, **dict(changed))
        return trial.verdicts[1:]


def _kept(verdicts: list[Verdict]) -> int:
    """An event of which nothing is left to compare has not been told from its original."""
    return sum(one.outcome == "clean" and one.reason != "unchecked" for one in verdicts)
