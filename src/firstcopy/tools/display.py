"""What the lineage commands print for people.

All that came from an event goes through `printable`, and nothing is parsed as markup.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from firstcopy.files.report import counted
from firstcopy.matching.verdict import IN_WORDS
from firstcopy.pages.diff import Passage
from firstcopy.terminal import excerpt, printable

if TYPE_CHECKING:
    from firstcopy.tools.audit.report import Breach, Cause, Report
    from firstcopy.tools.explain import Account, Explanation, Resemblance
    from firstcopy.tools.release import Outcome

CONTEXT = 60  # characters shown on each side of a change
LONGEST_CHANGE = 600
MOST_PASSAGES = 200
WIDEST = 100

BREACHES: "dict[Breach, str]" = {
    "missing": "missing from an output",
    "doubled": "published more than once",
    "altered": "changed on the way",
    "invented": "not from the input",
    "reordered": "out of order",
    "release": "marked as released without a release",
    "original": "set aside without a sound original",
    "similarity": "set aside with a wrong similarity",
}
CAUSES: "dict[Cause, str]" = {
    "uncommitted": "past the committed offsets (the service is at work, or was rewound)",
    "retention": "with a record that retention has removed",
    "compaction": "with a record that compaction has removed",
    "rewind": "published again after a rewind, so not held to once",
    "skipped": "in no output, since the group's offsets were moved past them",
    "earlier_run": "with an original from an earlier run",
    "other_input": "from a topic that is not among the inputs",
    "no_dead_letter": "unreadable, and no --dead-letter file is named",
    "readable": "among the dead letters, yet readable with these settings",
    "scheme": "judged under another version of the shingle scheme",
    "threshold": "judged at a lower threshold than --threshold",
}
REASONS = {
    "new": "nothing kept before it was similar enough",
    "boilerplate": "it resembles another event only through boilerplate",
    "revision": "it is an edit of a kept event",
    "replay": "it was read again after a rewind",
    "unchecked": "it has no text, or lacks the scope",
    "tombstone": "it deletes its id",
}
RESULTS = {
    "released": ("Released", "bold green"),
    "already_clean": ("Already in clean", "bold"),
    "refused": ("Refused", "bold red"),
    "pending": ("Pending", "bold yellow"),
}


class Paragraph(Text):
    """Wrapped and indented. Other lines are not: a source that is broken cannot be copied."""


def show(lines: Iterable[Text]) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for line in lines:
        if isinstance(line, Paragraph):
            for part in line.wrap(console, max(20, min(console.width, WIDEST) - 2)):
                part.rstrip()
                console.print(Text("  ") + part)
        else:
            console.print(line)


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


def audit_lines(report: "Report") -> Iterator[Text]:
    counts = report.counts
    yield _text(f"{counted(counts['records'], 'input record')}")
    width = len(f"{counts['records']:,}")
    notes = [f"{counts['similarities']:,} similarities recomputed"]
    notes += [f"{counts['released']:,} released"] if counts["released"] else []
    yield _text(f"  clean         {counts['clean']:>{width},}")
    yield _text(f"  duplicates    {counts['duplicates']:>{width},}  ({', '.join(notes)})")
    yield _text(f"  dead letters  {counts['dead_letter']:>{width},}")
    yield from _unchecked(report)
    yield from _orphans(report)
    yield from _breaches(report)
    yield Text()
    if not report.passed:
        total = report.breaches.total()
        yield _text(f"Failed: {total:,} breach{'es' if total > 1 else ''}.", "bold red")
    elif not report.complete:
        yield _text("Passed, as far as it could be checked.", "bold green")
    else:
        yield _text("Passed: each record is in exactly one output.", "bold green")


def _section(heading: str, style: str, rows: list[str], count: int) -> Iterator[Text]:
    yield Text()
    yield _text(heading, style)
    yield from (_text(f"  {row}") for row in rows)
    if count > len(rows):
        yield _text(f"  and {count - len(rows):,} more; raise --limit to see them", "dim")


def _unchecked(report: "Report") -> Iterator[Text]:
    rows = [
        f"{count:,} {CAUSES[cause]}, such as {report.first_unchecked[cause]}"
        for cause, count in report.unchecked.items()
    ]
    if report.lag:
        rows.append(f"the last {counted(report.lag, 'input offset')}: not yet judged")
    if starts := report.input_starts:
        gone = counted(sum(starts.values()), "input offset")
        rows.append(
            f"the first {gone}, in {counted(len(starts), 'partition')}: removed by retention"
        )
    if report.compacted:
        rows.append("what compaction has removed from the input")
    if rows:
        yield from _section("Not fully checked", "bold yellow", rows, len(rows))


def _orphans(report: "Report") -> Iterator[Text]:
    if count := report.counts["orphans"]:
        rows = [
            f"{_named(each['id'], each['source'])}, a copy of {excerpt(each['original_id'], 200)}"
            + (f", which {each['deleted_by']} deleted" if each["deleted_by"] else "")
            for each in report.orphans
        ]
        heading = f"{counted(count, 'duplicate')} whose original has since been deleted"
        yield from _section(heading, "bold yellow", rows, count)


def _breaches(report: "Report") -> Iterator[Text]:
    for kind, count in report.breaches.items():
        rows = [f"{f['source']}: {f['detail']}" for f in report.findings if f["kind"] == kind]
        yield from _section(f"{count:,} {BREACHES[kind]}", "bold red", rows, count)
    if report.breaches.keys() & {"original", "similarity"}:
        yield Text()
        yield _text("These follow from the settings too. Are they those of the run?", "dim")


def _named(id: str | None, source: str) -> str:
    return source if id in (None, source) else f"{excerpt(id or '', 200)} ({source})"


def explanation_lines(explanation: "Explanation") -> Iterator[Text]:
    if explanation.earlier_left_out:
        yield _text("Earlier events with this id are left out; raise --limit to see them.", "dim")
    for number, account in enumerate(explanation.events):
        if number or explanation.earlier_left_out:
            yield Text()
        yield from _account(account)


def _row(label: str, value: str, style: str = "") -> Text:
    return Text.assemble((f"  {label:<11}", "dim"), _text(value, style))


def _account(account: "Account") -> Iterator[Text]:
    yield _text(_named(account.id, account.source), "bold")
    if account.title:
        yield _row("title", _squeezed(account.title)[:LONGEST_CHANGE])
    if account.scope:
        yield _row("scope", account.scope)
    yield _row("verdict", *_verdict(account))
    if account.locations:
        yield _row("found at", ", ".join(account.locations))
    if account.original:
        yield from _original(account.original, account.verdict == "duplicate")
    if account.copy_count:
        rows = [
            f"{_score(copy.similarity):>6}  {copy.match:<5}  {_named(copy.id, copy.source)}"
            for copy in account.copies
        ]
        heading = f"{account.copy_count:,} cop{'ies' if account.copy_count > 1 else 'y'} set aside"
        yield from _section(heading, "bold", rows, account.copy_count)
    elif account.verdict == "clean":
        yield _row("copies", "none")


def _verdict(account: "Account") -> tuple[str, str]:
    reason = account.reason
    if account.verdict == "none":
        return "none: it is in no output, so it has not been judged or has since expired", "yellow"
    if account.verdict == "dead_letter":
        return f"dead letter: {reason}", "red"
    if account.verdict == "duplicate":
        return f"{reason} duplicate" + ", since released to clean" * account.released, "yellow"
    if account.difference in IN_WORDS:
        return f"kept ({reason}): it {IN_WORDS[account.difference]}", "green"
    why = f": {REASONS[reason]}" if reason in REASONS else ""
    return f"kept ({reason}){why}" if reason else "kept", "green"


def _score(similarity: float | None) -> str:
    return "?" if similarity is None else f"{similarity:.4f}"


def _original(original: "Resemblance", duplicate: bool) -> Iterator[Text]:
    name = _named(original.id, original.source) + (f", of {original.time}" if original.time else "")
    yield _row("original" if duplicate else "resembles", name)
    rule = f"threshold {original.threshold}, {original.scheme}"
    yield _row("similarity", f"{_score(original.similarity)} ({rule})")
    yield Text()
    if original.diff is None:
        yield _text("  The other event's text is in neither the input nor clean.", "dim")
    elif not any(passage.changed for passage in original.diff):
        yield _text("  The two texts are the same.", "dim")
    else:
        other = "original" if duplicate else "other"
        yield Text.assemble(
            "  ", (f"[-only in the {other}-]", "red"), " ", ("{+only in this event+}", "green")
        )
        yield Text()
        yield _diff(original.diff)


def _diff(passages: list[Passage]) -> Paragraph:
    text = Paragraph()
    for number, passage in enumerate(passages[:MOST_PASSAGES]):
        if passage.changed:
            text.append(_change("[-", passage.before, "-]"), "red")
            text.append(_change("{+", passage.after, "+}"), "green")
            text.append(" " if (passage.after or passage.before)[-1].isspace() else "")
        else:
            text.append(_context(passage.after, number > 0, number < len(passages) - 1))
    if len(passages) > MOST_PASSAGES:
        text.append(" … and more, which --json has", "dim")
    return text


def _squeezed(words: str) -> str:
    return " ".join(words.split())


def _change(opening: str, words: str, closing: str) -> str:
    return opening + excerpt(_squeezed(words), LONGEST_CHANGE) + closing if words.strip() else ""


def _context(words: str, after_change: bool, before_change: bool) -> str:
    shown = _squeezed(words)
    if len(shown) > 3 * CONTEXT:
        start = shown[:CONTEXT].rsplit(" ", 1)[0] if after_change else ""
        end = shown[-CONTEXT:].split(" ", 1)[-1] if before_change else ""
        shown = f"{start} … {end}".strip()
    return printable(shown) + (" " if words[-1:].isspace() else "")


def release_lines(outcome: "Outcome") -> Iterator[Text]:
    heading, style = RESULTS[outcome.result]
    cause = f": {outcome.cause.rstrip('.')}" if outcome.cause else " is now in clean"
    yield Text.assemble(
        (f"{heading}. ", style), _text(f"{_named(outcome.id, outcome.source)}{cause}.")
    )
