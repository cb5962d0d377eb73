"""Counts by origin and by scope. Those names come from events, so their number is bounded."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from threading import Lock
from typing import get_args

import numpy as np
from prometheus_client.core import CounterMetricFamily, Metric

from firstcopy.events.columnar import Events, picked
from firstcopy.events.origins import origin_of
from firstcopy.kernels.compiling import Bools
from firstcopy.matching.verdict import REASONS, Outcome, Verdicts
from firstcopy.settings.service import ServiceSettings
from firstcopy.terminal import excerpt

MOST_SCOPES, MOST_ORIGINS = 200, 30
OTHERS = "(other)"
LONGEST_LABEL = 100

_PREFERRED = REASONS.index("preferred")

Counts = Counter[tuple[str, str]]


class _Labels(dict[str | None, str]):
    """The first names to come are their own labels. All later ones share one."""

    def __init__(self, most: int) -> None:
        super().__init__({None: ""})
        self._most = most

    def __missing__(self, name: str) -> str:
        if len(self) > self._most:
            return OTHERS
        self[name] = label = excerpt(name, LONGEST_LABEL)
        return label


class Breakdown:
    def __init__(self, settings: ServiceSettings) -> None:
        by_field = any(settings.in_any_input("origin"))
        self._only_origin = None if by_field or len(settings.input) > 1 else settings.input[0]
        self._has_scopes = any(settings.in_any_input("scope"))
        self._scopes, self._origins = _Labels(MOST_SCOPES), _Labels(MOST_ORIGINS)
        self._by_scope: Counts = Counter()
        self._by_origin: Counts = Counter()
        self._copies: Counts = Counter()
        self._lock = Lock()
        preferred = chain(settings.prefer, *sorted(settings.in_any_scope("prefer")))
        for origin in chain(preferred, () if by_field else settings.input):
            self._start(self._by_origin, self._origins[origin])
        if self._only_origin:
            self._copies[(self._origins[self._only_origin],) * 2] = 0
        if not self._has_scopes:
            self._start(self._by_scope, "")

    def add(self, events: Events, verdicts: Verdicts, ours: Bools) -> None:
        outcomes = {outcome: verdicts.have(outcome) & ours for outcome in get_args(Outcome)}
        with self._lock:
            scopes = events.scopes if self._has_scopes else [""]
            self._count(self._by_scope, self._scopes, scopes, outcomes)
            if origin := self._only_origin:
                self._count(self._by_origin, self._origins, [origin], outcomes)
                self._copies[(self._origins[origin],) * 2] += int(outcomes["duplicate"].sum())
                return
            origins = _origins(events.origins, events.records.partitions)
            self._count(self._by_origin, self._origins, origins, outcomes)
            replacing = (verdicts.codes == _PREFERRED) & ours
            pairs = chain(
                _pairs(origins, verdicts, outcomes["duplicate"]),
                # What a preferred event replaces is the copy.
                (pair[::-1] for pair in _pairs(origins, verdicts, replacing)),
            )
            for (copier, copied), count in Counter(pairs).items():
                self._copies[self._origins[copier], self._origins[copied]] += count

    def collect(self) -> Iterator[Metric]:
        with self._lock:
            by_scope, by_origin = self._by_scope.copy(), self._by_origin.copy()
            copies = self._copies.copy()
        yield _family("scope_events", "Events of each scope.", ("scope", "outcome"), by_scope)
        yield _family("origin_events", "Events of each origin.", ("origin", "outcome"), by_origin)
        meaning = "Duplicates and replaced events, by their origin and their original's."
        yield _family("copies", meaning, ("origin", "original_origin"), copies)

    def _count(
        self,
        counts: Counts,
        labels: _Labels,
        names: Sequence[str | None],
        outcomes: dict[str, Bools],
    ) -> None:
        """A single name stands for every event."""
        for outcome, have in outcomes.items():
            if len(names) == 1:
                found = {labels[names[0]]: int(np.count_nonzero(have))}
            else:
                chosen = picked(names, np.flatnonzero(have).tolist())
                found = Counter(map(labels.__getitem__, chosen))
            for label, count in found.items():
                if (label, outcome) not in counts:
                    self._start(counts, label)
                counts[label, outcome] += count

    def _start(self, counts: Counts, label: str) -> None:
        counts.update({(label, outcome): 0 for outcome in get_args(Outcome)})


def _origins(given: Sequence[str | None], partitions: Sequence[str]) -> list[str]:
    inputs = {partition: origin_of(None, f"{partition}:0") for partition in set(partitions)}
    return [origin or inputs[at] for origin, at in zip(given, partitions, strict=True)]


def _pairs(origins: list[str], verdicts: Verdicts, wanted: Bools) -> Iterable[tuple[str, str]]:
    """The origins of these events, each with its original's."""
    found = ((at, verdicts.originals[at]) for at in np.flatnonzero(wanted).tolist())
    return ((origins[at], origin_of(one.origin, one.source)) for at, one in found if one)


def _family(name: str, meaning: str, labels: tuple[str, str], counts: Counts) -> Metric:
    family = CounterMetricFamily(f"firstcopy_{name}", meaning, labels=labels)
    for values, count in counts.items():
        family.add_metric(values, count)
    return family
