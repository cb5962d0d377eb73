"""Sample, try each threshold, write the page and sum it up."""

from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from firstcopy.corpus.tune import wording
from firstcopy.corpus.tune.command_line import CommandLine
from firstcopy.corpus.tune.model import Report
from firstcopy.corpus.tune.page import render
from firstcopy.corpus.tune.report import build_report
from firstcopy.corpus.tune.sample import from_files, from_topics
from firstcopy.corpus.tune.trial import choices, run_trial, thresholds
from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.terminal import printable

BAR_WIDTH = 24


def tune(command: CommandLine, page: Path) -> Report:
    _must_be_replaceable(page)
    settings, count, scope = command.settings, command.count, command.scope
    if scope and not any(settings.in_any_input("scope")):
        raise SettingsError("--for-scope needs --scope, the field that holds an event's scope.")
    with Console(stderr=True).status("Reading the sample") as status:
        if command.files:
            sample = from_files(command.files, settings, count, scope)
        else:
            sample = from_topics(settings.on_topics(), count, scope)
        trials = []
        for threshold in thresholds(sample):
            status.update(f"Judging {len(sample.events):,} events at {threshold:.2f}")
            trials.append(run_trial(sample, threshold))
            if not trials[0].entry_bytes:
                raise FirstcopyError(
                    "no event has any words to compare. Check --text and --ignore."
                )
        for choice in choices(sample):
            status.update(f"Judging them with --set-aside {','.join(choice)}")
            trials.append(run_trial(sample, sample.settings.threshold, set_aside=choice))
        report = build_report(sample, trials, command)
        status.update("Trying remedies, and writing the page")
        _write(page, render(report, sample, trials, command))
    return report


def _must_be_replaceable(page: Path) -> None:
    """A slip of the hand must not put the page in place of an input."""
    if page.suffix.lower() not in (".html", ".htm"):
        raise FirstcopyError(f"--report {printable(str(page))} does not end in .html. Rename it.")
    if not page.parent.is_dir():
        raise FirstcopyError(f"--report: there is no directory {printable(str(page.parent))}.")


def _write(page: Path, html: str) -> None:
    try:
        page.write_text(html, encoding="utf-8")
    except OSError as error:
        raise FirstcopyError(f"cannot write {printable(str(page))}: {error.strerror}.") from error


def sum_up(report: Report, page: Path) -> None:
    table = Table(box=None, header_style="dim")
    for heading in ("threshold", "set aside", "share"):
        table.add_column(heading, justify="right")
    most = max(step.removed for step in report.steps) or 1
    for step in report.steps:
        current = step.threshold == report.threshold
        table.add_row(
            wording.threshold(step.threshold),
            wording.count(step.removed),
            wording.percent(step.share),
            "▇" * round(BAR_WIDTH * step.removed / most) + ("  current" if current else ""),
            style="bold" if current else None,
        )
    console = Console(highlight=False)
    console.print(Text(printable(f"Sampled {wording.sampled(report)}.")), "", table, "", sep="\n")
    for choice in report.set_aside:
        more = f"{wording.count(choice.more)} more, {wording.percent(choice.share)} in all"
        console.print(f"--set-aside {choice.set_aside} would remove {more}.")
    for note in report.notes:
        console.print(Text(printable(note), "dim"))
    if report.section:
        console.print("Its section, in which to set the threshold:", "", sep="\n")
        console.print(Text(report.section), soft_wrap=True)
    console.print(
        Text(printable(f"Open {page} to say which pairs are copies, and to choose a threshold.")),
        soft_wrap=True,
    )
