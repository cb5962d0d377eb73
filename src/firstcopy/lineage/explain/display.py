"""What `firstcopy explain` prints for people."""

from collections.abc import Iterator

from rich.text import Text

from firstcopy.files.report import counted
from firstcopy.lineage.diff import Passage
from firstcopy.lineage.display import Paragraph, in_words, line, named, section
from firstcopy.lineage.distinct import KeptApart
from firstcopy.lineage.explain import ExplainedChange, ExplainedEvent, Explanation, Resemblance
from firstcopy.matching.verdict import IN_WORDS
from firstcopy.terminal import excerpt, printable

CONTEXT = 60  # characters shown on each side of a change
LONGEST_CHANGE = 600
MOST_PASSAGES = 200
MOST_CHANGES = 5
LONGEST_QUOTATION = 120
RELATIONS = {
    "excerpt": "is nearly all inside an earlier event",
    "extension": "is an earlier event with much more",
    "rewrite": "tells an earlier event's facts in other words",
}
REASONS = {
    "new": "nothing kept before it was similar enough",
    "boilerplate": "it resembles another event only through boilerplate",
    "revision": "it is an edit of a kept event",
    "replay": "it was read again, after the offsets were moved back",
    "unchecked": "it has no text, or lacks the scope",
    "tombstone": "it deletes its id",
    "preferred": "it replaces a copy from a worse origin",
    "promoted": "its original was deleted, and it was the best copy left",
}


def explanation_lines(explanation: Explanation) -> Iterator[Text]:
    if explanation.earlier_left_out:
        yield line("Earlier events with this id are left out; raise --limit to see them.", "dim")
    for number, account in enumerate(explanation.events):
        if number or explanation.earlier_left_out:
            yield Text()
        yield from _account(account)


def _row(label: str, value: str, style: str = "") -> Text:
    return Text.assemble((f"  {label:<11}", "dim"), line(value, style))


def _account(account: ExplainedEvent) -> Iterator[Text]:
    yield line(named(account.id, account.source), "bold")
    if account.title:
        yield _row("title", _squeezed(account.title)[:LONGEST_CHANGE])
    if account.withheld_for:
        yield _row("text", f"withheld, since {account.withheld_for} is taken down", "red")
    if account.scope:
        yield _row("scope", account.scope)
    if account.origin:
        yield _row("origin", excerpt(account.origin, 200))
    yield _row("verdict", *_verdict(account))
    if account.kept_apart:
        yield from _kept_apart(account.kept_apart)
    yield from _since(account)
    if account.original:
        yield from _changes(account.original.changes)
    if account.story:
        yield _row("story", excerpt(account.story, 200))
    if account.locations:
        yield _row("found at", ", ".join(account.locations))
    yield from (_row("action", in_words(decision)) for decision in account.actions)
    if account.original:
        retells = account.verdict == "duplicate" or account.relation is not None
        retells |= account.reason == "promoted"
        label = "original" if retells else "resembles"
        label = "replaces" if account.reason == "preferred" else label
        yield from _original(account.original, label, account.relation)
        if not account.withheld_for:
            yield from _comparison(account.original, retells)
    if account.copy_count:
        width = max(5, *(len(copy.match) for copy in account.copies))
        rows = [
            f"{_score(copy.similarity):>6}  {copy.match:<{width}}  {named(copy.id, copy.source)}"
            for copy in account.copies
        ]
        heading = f"{account.copy_count:,} cop{'ies' if account.copy_count > 1 else 'y'} set aside"
        yield from section(heading, "bold", rows, account.copy_count)
    elif account.verdict == "clean":
        yield _row("copies", "none")
    if account.member_count:
        rows = [
            f"{each.relation or '':<9}  {named(each.id, each.source)}" for each in account.members
        ]
        heading = f"{counted(account.member_count, 'other kept event')} in its story"
        yield from section(heading, "bold", rows, account.member_count)


def _verdict(account: ExplainedEvent) -> tuple[str, str]:
    reason = account.reason
    if account.verdict == "none":
        return "none: it is in no output, so it has not been judged or has since expired", "yellow"
    if account.verdict == "seeded":
        return "seeded: it is an original from an archive, and in no topic", "green"
    if account.verdict == "dead_letter":
        return f"dead letter: {reason}", "red"
    if account.verdict == "duplicate":
        what = (
            f"set aside: it {RELATIONS[reason]}" if reason in RELATIONS else f"{reason} duplicate"
        )
        return what + ", since released to clean" * account.released, "yellow"
    if account.difference in IN_WORDS:
        return f"kept ({reason}): it {IN_WORDS[account.difference]}", "green"
    if account.relation in RELATIONS:
        return f"kept ({reason}): it {RELATIONS[account.relation]}", "green"
    if account.kept_apart and reason in (None, "new"):
        return "kept: a field of --distinct-by tells it from a similar event", "green"
    why = f": {REASONS[reason]}" if reason in REASONS else ""
    return f"kept ({reason}){why}" if reason else "kept", "green"


def _kept_apart(other: KeptApart) -> Iterator[Text]:
    name = named(other.id, other.source)
    yield _row("apart from", f"{name}, with a similarity of {_score(other.similarity)}")
    for field in other.fields:
        before, after = (excerpt(one, LONGEST_QUOTATION) for one in (field.before, field.after))
        yield _row("", f'{field.name} is "{after}" here, and "{before}" there')


def _since(account: ExplainedEvent) -> Iterator[Text]:
    """What has become of it since its verdict."""
    if account.promoted and account.reason != "promoted":
        yield _row("promoted", "when the event that stood in its place was deleted", "green")
    if by := account.replaced_by:
        yield _row("replaced", f"by {named(by.id, by.source)}, of a preferred origin", "yellow")
    if account.erased:
        yield _row("erased", "with its scope, so no later event is compared with it", "yellow")


def _changes(changes: list[ExplainedChange]) -> Iterator[Text]:
    for change in changes[:MOST_CHANGES]:
        before, after = (
            f'"{excerpt(_squeezed(words), LONGEST_QUOTATION)}"' if words else "nothing"
            for words in (change.before, change.after)
        )
        yield _row(change.kind, f"{before} became {after}")
    if more := len(changes[MOST_CHANGES:]):
        yield _row("", f"and {counted(more, 'more change')}, which --json has", "dim")


def _score(similarity: float | None) -> str:
    return "?" if similarity is None else f"{similarity:.4f}"


def _original(original: Resemblance, label: str, relation: str | None) -> Iterator[Text]:
    name = named(original.id, original.source) + (f", of {original.time}" if original.time else "")
    yield _row(label, name)
    rule = f"threshold {original.threshold}, {original.scheme}"
    how = f"its score as {relation}" if relation else rule
    yield _row("similarity", f"{_score(original.similarity)} ({how})")


def _comparison(original: Resemblance, retells: bool) -> Iterator[Text]:
    yield Text()
    if original.taken_down:
        yield line("  The other event is taken down, so the two are not compared.", "dim")
    elif original.seeded:
        yield line("  The other event was seeded: its text is in that archive alone.", "dim")
    elif original.diff is None:
        yield line("  The other event's text is in neither the input nor clean.", "dim")
    elif not any(passage.changed for passage in original.diff):
        yield line("  The two texts are the same.", "dim")
    else:
        other = "original" if retells else "other"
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
