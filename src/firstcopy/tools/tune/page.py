"""The report as one HTML page that needs nothing else."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from firstcopy.matching.verdict import IN_WORDS
from firstcopy.terminal import printable
from firstcopy.tools.diff import Passage, word_diff
from firstcopy.tools.tune import wording
from firstcopy.tools.tune.model import Report
from firstcopy.tools.tune.sample import Sample

ASSETS = Path(__file__).with_name("assets")
COMPARED_CHARACTERS = 100_000
SHOWN_CHARACTERS = 1500  # of each side of a pair
CONTEXT = 90  # characters around a change
LONGEST_CHANGE = 400
CUT = " [… the rest is not shown]"


def render(report: Report, sample: Sample) -> str:
    events = {event.record.source: event for event in sample.events}

    @cache
    def diff(original: str, later: str) -> tuple[list[Passage], list[Passage]]:
        before, after = events[original], events[later]
        return abridged_diff(before.title, after.title), abridged_diff(before.text, after.text)

    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (ASSETS / "page.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        report=report,
        settings=sample.settings,
        say=wording,
        in_words=IN_WORDS,
        diff=diff,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def abridged_diff(before: str, after: str) -> list[Passage]:
    """Short texts whole; of longer ones, about a screenful of changes and what surrounds them."""
    longest = max(len(before), len(after))
    sides = (" ".join(text[:COMPARED_CHARACTERS].split()) for text in (before, after))
    passages = word_diff(*sides)
    if longest <= SHOWN_CHARACTERS:
        return passages
    return list(_abridged(passages, longest <= COMPARED_CHARACTERS))


def _abridged(passages: list[Passage], whole: bool) -> Iterator[Passage]:
    room = SHOWN_CHARACTERS
    for passage in passages:
        if room <= 0:
            whole = False
            break
        ends = LONGEST_CHANGE // 2 if passage.changed else CONTEXT
        before, after = _ends(passage.before, ends), _ends(passage.after, ends)
        room -= max(len(before), len(after))
        yield Passage(passage.changed, before, after)
    if not whole:
        yield Passage(False, CUT, CUT)


def _ends(text: str, length: int) -> str:
    """Its start and its end, cut between words where there are any."""
    if len(text) <= 3 * length:
        return text
    start, end = text[:length], text[-length:]
    start, end = start.rpartition(" ")[0] or start, end.partition(" ")[2] or end
    return f"{start} [… {len(text) - len(start) - len(end):,} characters …] {end}"


def _visible(value: object) -> object:
    """Escaping disarms markup. This disarms controls and direction overrides as well."""
    return printable(value) if type(value) is str else value
