"""What the demo prints: all of it is read from the output topics."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import regex
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from firstcopy.demo import FEED
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event, Record, parse_source
from firstcopy.events.published import PREFIX
from firstcopy.lineage.diff import word_diff
from firstcopy.settings.service import ServiceSettings
from firstcopy.terminal import excerpt

CHANGE_LENGTH = 44


@dataclass(frozen=True)
class Shown:
    event: Event
    lineage: dict[str, str]

    @classmethod
    def of(cls, event: Event) -> "Shown":
        headers = event.record.headers or ()
        return cls(event, {name.removeprefix(PREFIX): (v or b"").decode() for name, v in headers})


def account(records: list[Record], settings: ServiceSettings) -> Iterator[RenderableType]:
    shown = sorted(
        map(Shown.of, Decoder(settings).decode(records)),
        key=lambda one: parse_source(one.lineage["source"]),
    )
    kept = {one.event.id: one for one in shown if "reason" in one.lineage}
    copies = [one for one in shown if "match" in one.lineage]

    yield _heading(f"Kept {len(kept)}", "bold green", settings.clean_topic)
    yield _rows([row for one in kept.values() for row in _kept(one)])
    yield _heading(f"Set aside {len(copies)}", "bold yellow", settings.duplicates_topic)
    yield _rows(
        [row for copy in copies for row in _copy(copy, kept[copy.lineage["original_id"]].event)]
    )
    if copies:
        yield Text(f"\nEach carries its evidence in headers. Those of {copies[-1].event.id}:")
        yield _rows([(PREFIX + name, Text(value)) for name, value in copies[-1].lineage.items()])
    yield from _linked([*kept.values()])


def _linked(kept: list[Shown]) -> Iterator[RenderableType]:
    linked = [one for one in kept if "relation" in one.lineage]
    for first in dict.fromkeys(one.lineage["story"] for one in linked):
        yield _heading(
            "One story", "bold blue", "`firstcopy.story`, so that a page can show just one"
        )
        members = (_link(one) for one in linked if one.lineage["story"] == first)
        yield _rows([(first, Text("its first event", "dim")), *members])


def _link(one: Shown) -> tuple[str, Text]:
    relation = f" {one.lineage['relation']} of {one.lineage['original_id']}"
    return one.event.id or "", Text.assemble((_similarity(one), "bold"), relation)


def next_steps() -> Iterator[Text]:
    feed = min(os.path.relpath(FEED), str(FEED), key=len)
    yield Text("\nNext", "bold")
    for command in (
        "run --bootstrap-servers HOST:PORT --input TOPIC",
        f"file {feed} --clean clean.jsonl --duplicates copies.jsonl",
        f"tune {feed}",
        "demo --review",
    ):
        yield Text(f"  firstcopy {command}")


def _heading(words: str, style: str, topic: str) -> Text:
    return Text.assemble("\n", (words, style), (f" in {topic}", "dim"))


def _rows(rows: list[tuple[str, Text]]) -> Padding:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", min_width=max((len(name) for name, _ in rows), default=0))
    table.add_column()
    for name, text in rows:
        table.add_row(name, text)
    return Padding.indent(table, 2)


def _kept(one: Shown) -> Iterator[tuple[str, Text]]:
    yield one.event.id or "", Text(one.event.title)
    if one.lineage["reason"] == "boilerplate":
        like = f"{_similarity(one)} like {one.lineage['original_id']}"
        yield "", Text(f"{like}, but only in boilerplate", "dim")


def _copy(one: Shown, original: Event) -> Iterator[tuple[str, Text]]:
    match = one.lineage["match"]
    verdict = Text.assemble((_similarity(one), "bold"), f" {match} copy of {original.id}")
    yield one.event.id or "", verdict
    if match == "exact":
        yield "", Text("the same words, whatever their case and punctuation", "dim")
    else:
        yield "", Text(", ").join(_changes(original, one.event))


def _similarity(one: Shown) -> str:
    return f"{float(one.lineage['similarity']):.2f}"


def _changes(original: Event, copy: Event) -> Iterator[Text]:
    if _words(copy.title) != _words(original.title):
        yield Text("new headline", "dim")
    for passage in word_diff(original.text, copy.text):
        before, after = Text(_words(passage.before), "red"), Text(_words(passage.after), "green")
        if passage.changed and before and after:
            yield Text.assemble(before, (" → ", "dim"), after)
        elif passage.changed and (before or after):
            yield Text.assemble(("drops " if before else "adds ", "dim"), before or after)


def _words(text: str) -> str:
    """Quoted, without the punctuation around them: that plays no part in a verdict."""
    words = regex.search(r"(?s)\w(?:.*\w)?", text)
    return f"“{excerpt(words[0], CHANGE_LENGTH)}”" if words else ""
