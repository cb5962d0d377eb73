"""What the lineage commands print for people.

All that came from an event goes through `printable`, and nothing is parsed as markup.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from firstcopy.matching.lineage import as_text
from firstcopy.terminal import excerpt, printable

if TYPE_CHECKING:
    from firstcopy.actions.log import Decision
    from firstcopy.lineage.actions import Outcome

WIDEST = 100

RESULTS = {  # a heading, its style, and what follows the event's name if there is no cause
    "released": ("Released", "bold green", " is now in clean"),
    "already_clean": ("Already in clean", "bold", ""),
    "blocked": ("Blocked", "bold green", " is taken down, and its later copies are set aside"),
    "already_blocked": ("Already blocked", "bold", " was taken down before"),
    "lifted": ("Lifted", "bold green", " is no longer blocked"),
    "not_blocked": ("Nothing to lift", "bold", " is not blocked"),
    "refused": ("Refused", "bold red", ""),
    "pending": ("Pending", "bold yellow", ""),
}


class Paragraph(Text):
    """Wrapped and indented. Other lines are not: a source that is broken cannot be copied."""


def show(lines: Iterable[Text]) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for text in lines:
        if isinstance(text, Paragraph):
            for part in text.wrap(console, max(20, min(console.width, WIDEST) - 2)):
                part.rstrip()
                console.print(Text("  ") + part)
        else:
            console.print(text)


def line(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


def section(heading: str, style: str, rows: list[str], count: int) -> Iterator[Text]:
    yield Text()
    yield line(heading, style)
    yield from (line(f"  {row}") for row in rows)
    if count > len(rows):
        yield line(f"  and {count - len(rows):,} more; raise --limit to see them", "dim")


def in_words(decision: "Decision") -> str:
    done = decision.result in ("released", "blocked", "lifted")
    what = decision.result if done else f"{decision.action} asked for"
    who = f" by {excerpt(decision.who, 200)}" if decision.who else ""
    when = f" at {as_text(decision.time)}" if decision.time else ""
    why = f": {decision.cause}" if decision.cause else ""
    return what + who + when + ("" if done else f", {decision.result.replace('_', ' ')}{why}")


def named(id: str | None, source: str) -> str:
    return source if id in (None, source) else f"{excerpt(id or '', 200)} ({source})"


def outcome_line(outcome: "Outcome") -> Text:
    heading, style, state = RESULTS[outcome.result]
    cause = f": {outcome.cause.rstrip('.')}" if outcome.cause else state
    if outcome.result == "blocked" and outcome.cause:
        cause = f"{state}. {outcome.cause}"
    return Text.assemble(
        (f"{heading}. ", style), line(f"{named(outcome.id, outcome.source)}{cause}.")
    )
