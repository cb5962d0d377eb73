"""What a run tells the person who started it. All of it goes to stderr."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from firstcopy.events.columnar import Events, places
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.files import FileSettings
from firstcopy.terminal import printable

DEAD_LETTERS_NAMED = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Tally:
    """Counts verdicts, and names unreadable lines as they come."""

    def __init__(self, settings: FileSettings) -> None:
        self._settings = settings
        self._started = time.monotonic()
        self._reasons: Counter[str] = Counter()

    @property
    def events(self) -> int:
        return self._reasons.total()

    @property
    def unreadable(self) -> int:
        return self._reasons["error"]

    def add(self, events: Events, verdicts: Verdicts) -> None:
        before = self.unreadable
        self._reasons.update(verdicts.reasons)
        if self.unreadable == before:
            return
        faults = places(verdicts.errors)
        if self._settings.dead_letter:  # which has the rest
            del faults[max(0, DEAD_LETTERS_NAMED - before) :]
        for place in faults:
            say(printable(f"{events.records.sources[place]}: {verdicts.errors[place]}"))

    def summary(self) -> str:
        settings, reasons = self._settings, self._reasons
        copies = {name: reasons[name] for name in ("exact", "near")}
        kept = {name: n for name, n in reasons.most_common() if name not in (*copies, "error")}
        rows = [
            self._row("clean", sum(kept.values()), settings.clean, kept),
            self._row("duplicates", sum(copies.values()), settings.duplicates, copies),
        ]
        if self.unreadable:
            rows.append(self._row("dead letters", self.unreadable, settings.dead_letter or "", {}))
        if settings.mode == "tag":
            rows.append("With --mode tag, the duplicates are in clean as well.")
        seconds = time.monotonic() - self._started
        return "\n".join([f"{counted(self.events, 'event')} in {seconds:.1f} s", *rows])

    def _row(self, outcome: str, count: int, path: str, reasons: dict[str, int]) -> str:
        width = len(f"{self.events:,}")
        detail = ", ".join(f"{n:,} {name}" for name, n in reasons.items() if n)
        place = "stdout" if path == "-" else printable(path)
        row = f"  {outcome:<12} {count:>{width},} {count / max(1, self.events):>6.1%}  {place}"
        return f"{row}  ({detail})" if detail else row.rstrip()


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
