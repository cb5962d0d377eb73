"""What `firstcopy audit` prints for people."""

from collections.abc import Iterator

from rich.text import Text

from firstcopy.files.report import counted
from firstcopy.lineage.audit.report import AuditReport, Breach, Cause
from firstcopy.lineage.display import in_words, line, named, section
from firstcopy.terminal import excerpt

BREACHES: dict[Breach, str] = {
    "missing": "missing from an output",
    "doubled": "published more than once",
    "altered": "changed on the way",
    "invented": "not from the input",
    "reordered": "out of order",
    "release": "marked as released without a release",
    "block": "set aside as blocked without a block",
    "original": "with a missing or wrong original",
    "similarity": "with a wrong similarity",
    "story": "with another story than the original's",
    "retraction": "with a missing, repeated or wrong retraction",
}
CAUSES: dict[Cause, str] = {
    "uncommitted": "past the committed offsets (the service is still working, or is replaying)",
    "retention": "with a record that retention has removed",
    "compaction": "with a record that compaction has removed",
    "rewind": "published again, because the group's offsets were moved back",
    "skipped": "in no output, since the group's offsets were moved past them",
    "earlier_run": "with an original from an earlier run",
    "other_input": "from a topic that is not among the inputs",
    "no_dead_letter": "unreadable, and no --dead-letter file is named",
    "readable": "among the dead letters, yet readable with these settings",
    "scheme": "judged under another version of the shingle scheme",
    "threshold": "judged at a lower threshold than --threshold",
    "seeded": "with an original from a seeded archive",
    "distinct": "judged without a field of --distinct-by, in which the original differs",
    "no_retractions": "whose retraction cannot be looked up: check --retractions",
    "tag": "without a retraction, in a scope whose mode has been tag",
}


def audit_lines(report: AuditReport) -> Iterator[Text]:
    counts = report.counts
    yield line(f"{counted(counts['records'], 'input record')}")
    width = len(f"{counts['records']:,}")
    notes = [f"{counts['similarities']:,} similarities recomputed"]
    notes += [f"{counts['released']:,} released"] if counts["released"] else []
    notes += [f"{counts['blocked']:,} blocked"] if counts["blocked"] else []
    notes += [f"{counts['promoted']:,} promoted"] if counts["promoted"] else []
    kinds = {"linked": "linked to a story", "preferred": "preferred"}
    kept = ", ".join(f"{counts[name]:,} {words}" for name, words in kinds.items() if counts[name])
    links = f"  ({kept})" if kept else ""
    yield line(f"  clean         {counts['clean']:>{width},}{links}")
    yield line(f"  duplicates    {counts['duplicates']:>{width},}  ({', '.join(notes)})")
    yield line(f"  dead letters  {counts['dead_letter']:>{width},}")
    yield from _actions(report)
    yield from _unchecked(report)
    yield from _orphans(report)
    yield from _breaches(report)
    yield Text()
    if not report.passed:
        total = report.breaches.total()
        yield line(f"Failed: {total:,} breach{'es' if total > 1 else ''}.", "bold red")
    elif not report.complete:
        yield line("Passed, as far as it could be checked.", "bold green")
    else:
        yield line("Passed: each record is in exactly one output.", "bold green")


def _actions(report: AuditReport) -> Iterator[Text]:
    if decisions := report.actions.decisions:
        rows = [f"{each.source}: {in_words(each)}" for each in decisions[-report.limit :][::-1]]
        yield from section("Actions, the latest first", "bold", rows, len(decisions))
    if standing := report.actions.standing:
        rows = [named(each.id, each.source) for each in standing[: report.limit]]
        yield from section(
            f"{counted(len(standing), 'block')} in force", "bold", rows, len(standing)
        )
    if erased := [excerpt(scope, 200) for scope in report.actions.erasures]:
        heading = f"{counted(len(erased), 'erased scope')}, whose records are still checked"
        yield from section(heading, "bold", erased[: report.limit], len(erased))


def _unchecked(report: AuditReport) -> Iterator[Text]:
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
        yield from section("Not fully checked", "bold yellow", rows, len(rows))


def _orphans(report: AuditReport) -> Iterator[Text]:
    if count := report.counts["orphans"]:
        rows = [
            f"{named(each['id'], each['source'])}, a copy of {excerpt(each['original_id'], 200)}"
            + (f", which {each['deleted_by']} deleted" if each["deleted_by"] else "")
            for each in report.orphans
        ]
        heading = f"{counted(count, 'duplicate')} whose original has since been deleted"
        yield from section(heading, "bold yellow", rows, count)


def _breaches(report: AuditReport) -> Iterator[Text]:
    for kind, count in report.breaches.items():
        rows = [f"{f['source']}: {f['detail']}" for f in report.findings if f["kind"] == kind]
        yield from section(f"{count:,} {BREACHES[kind]}", "bold red", rows, count)
    if report.breaches.keys() & {"original", "similarity", "retraction"}:
        yield Text()
        yield line("These follow from the settings too. Are they those of the run?", "dim")
