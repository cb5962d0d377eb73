"""What a run tells the person who started it. All of it goes to stderr."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress
from operator import eq, not_
from typing import TYPE_CHECKING

import numpy as np

from firstcopy.events.columnar import Events, indexes_of
from firstcopy.matching import codes
from firstcopy.matching.verdict import OUTCOMES, REASONS, Verdicts
from firstcopy.settings.files import FileSettings
from firstcopy.terminal import excerpt, printable

if TYPE_CHECKING:  # what only reads files does not import the engine
    from firstcopy.cleaning.cleaner import Cleaner
    from firstcopy.cleaning.reference import ReferenceCounts

DEAD_LETTERS_NAMED = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Tally:
    """Counts verdicts, and names unreadable events as they come."""

    def __init__(self, settings: FileSettings) -> None:
        self._settings = settings
        self._started = time.monotonic()
        self._reasons: Counter[tuple[str, str]] = Counter()  # by outcome and reason
        self._links: Counter[str] = Counter()  # of kept events, by relation
        self._stories = 0
        self._unused_scopes = set(settings.scopes)
        self.events = 0
        self.unreadable = 0  # the reference's too

    def add(self, events: Events, verdicts: Verdicts) -> None:
        self.events += len(events)
        for code, count in enumerate(np.bincount(verdicts.codes).tolist()):
            self._reasons += Counter({(OUTCOMES[code], REASONS[code]): count})
        self.name_unreadable(events)
        if self._unused_scopes:
            self._unused_scopes.difference_update(events.scopes)
        if self._settings.has_stories:
            self._count_stories(events, verdicts)

    def _count_stories(self, events: Events, verdicts: Verdicts) -> None:
        kept = verdicts.have("clean")
        self._links.update(filter(None, compress(verdicts.relations, kept.tolist())))
        starts = np.fromiter(map(eq, verdicts.stories, events.names), bool, len(events))
        starts &= np.fromiter(map(not_, verdicts.relations), bool, len(events))
        starts &= kept & (verdicts.codes != codes.REVISION) & (verdicts.codes != codes.REPLAY)
        self._stories += int(starts.sum())

    def name_unreadable(self, events: Events) -> None:
        faults, before = indexes_of(events.errors), self.unreadable
        self.unreadable += len(faults)
        if self._settings.dead_letter:  # which has the rest
            del faults[max(0, DEAD_LETTERS_NAMED - before) :]
        for index in faults:
            say(printable(f"{events.records.sources[index]}: {events.errors[index]}"))

    def summary(self, cleaner: "Cleaner") -> str:
        settings, seconds = self._settings, time.monotonic() - self._started
        kept, copies = (
            self._by_reason("clean"),
            {"exact": 0, "near": 0} | self._by_reason("duplicate"),
        )
        rows = [
            f"{counted(self.events, 'event')} in {seconds:.1f} s",
            self._row("clean", sum(kept.values()), settings.clean, kept),
            self._row("duplicates", sum(copies.values()), settings.duplicates, copies),
        ]
        if letters := sum(self._by_reason("dead_letter").values()):
            rows.append(self._row("dead letters", letters, settings.dead_letter, {}))
        if settings.has_stories:
            rows.append(self._about_stories())
        if cleaner.reference:
            rows += self._about_reference(cleaner.reference.counts())
        if "tag" in (modes := settings.in_any_scope("mode")):
            where = "In scopes with mode: tag" if len(modes) > 1 else "With --mode tag"
            rows.append(f"{where}, the duplicates are in clean as well.")
        if replaced := kept.get("preferred"):
            naming = printable(settings.retractions or "--retractions FILE")
            rows.append(
                f"{counted(replaced, 'kept event')} {'was' if replaced == 1 else 'were'} replaced "
                f"by a preferred copy later. Clean has both, and {naming} names the replaced ones."
            )
        if cleaner.reference and cleaner.reference.capped:
            rows.append(_about_caps(cleaner.reference.capped, against=True))
        if cleaner.capped:
            rows.append(_about_caps(cleaner.capped, against=False))
        if unused := ", ".join(sorted(self._unused_scopes)):
            rows.append(f"scopes names {excerpt(unused)}, but no event has such a scope.")
        if cleaner.late:
            rows.append(f"{counted(cleaner.late, 'kept event')} {cleaner.engine.lateness()}")
        return "\n".join(rows)

    def _by_reason(self, outcome: str) -> dict[str, int]:
        return {reason: n for (its, reason), n in self._reasons.most_common() if its == outcome}

    def _about_stories(self) -> str:
        relations = ", ".join(f"{n:,} {name}" for name, n in self._links.most_common())
        linked = f"{self._links.total():,} joined one" + (f" ({relations})" if relations else "")
        return f"Of the kept events, {self._stories:,} started a story and {linked}."

    def _about_reference(self, counts: "ReferenceCounts") -> Iterator[str]:
        settings, lacking = self._settings, counts.events - counts.compared
        rest = f", of which {lacking:,} had nothing to compare" if lacking else ""
        yield f"The reference has {counted(counts.events, 'event')}{rest}."
        if settings.overlap:
            were = "was" if counts.found == 1 else "were"
            yield f"{counts.found:,} of them {were} found in the input."
        if counts.too_short:
            have = "has" if counts.too_short == 1 else "have"
            yield (
                f"{counts.too_short:,} {have} fewer than {settings.overlap} words, "
                "and can be found only as a whole event."
            )
        if settings.overlap and not settings.keep:
            yield "Copies within the input were left. To remove them too, set --keep."

    def _row(self, outcome: str, count: int, path: str | None, reasons: dict[str, int]) -> str:
        width = len(f"{self.events:,}")
        detail = ", ".join(f"{n:,} {name}" for name, n in reasons.items() if n)
        target = "stdout" if path == "-" else printable(path or "")
        row = f"  {outcome:<12} {count:>{width},} {count / max(1, self.events):>6.1%}  {target}"
        return f"{row.rstrip()}  ({detail})" if detail else row.rstrip()


def _about_caps(capped: int, against: bool) -> str:
    return (
        f"At least {counted(capped, 'event')} met a cap: with so many similar events, only some "
        "were compared, so clean may still have near copies. "
        f"firstcopy pairs{' --against' if against else ''} has no caps."
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(total_bytes: int | None, shown: bool) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the bytes read and the events judged so far."""
    if not shown:
        yield lambda bytes_read, events: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[events]:,} events"),
        progress.TimeRemainingColumn() if total_bytes else progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        refresh_per_second=4,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=total_bytes, events=0)
        yield lambda bytes_read, events: bar.update(task, completed=bytes_read, events=events)
