"""The report as one HTML page that needs nothing else."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from markupsafe import Markup

from firstcopy.matching.verdict import IN_WORDS
from firstcopy.pages.comparison import COMPARED_CHARACTERS, comparison
from firstcopy.pages.diff import word_diff
from firstcopy.pages.templates import environment
from firstcopy.pages.text import tidy
from firstcopy.tools.tune import wording
from firstcopy.tools.tune.command_line import quoted
from firstcopy.tools.tune.model import Family, Report
from firstcopy.tools.tune.sample import Sample

ASSETS = Path(__file__).with_name("assets")

Span = tuple[int, int]


def render(report: Report, sample: Sample) -> str:
    events = {event.record.source: event for event in sample.events}
    # Most pairs and families come up at several thresholds.
    common, templates = cache(_common), environment(ASSETS)
    templates.globals["comparison"] = cache(comparison)

    def text_of(source: str) -> str:
        return tidy(events[source].text[:COMPARED_CHARACTERS])

    def shared_passage(family: Family) -> str:
        original = text_of(family.original.source)
        copies = (text_of(member.copy.source) for member in family.members)
        start, end = _longest_in_all(common(original, copy) for copy in copies)
        return " ".join(original[start:end].split())

    script = (ASSETS / "page.js").read_text(encoding="utf-8")
    templates.globals.update(
        report=report,
        events=events,
        say=wording,
        in_words=IN_WORDS,
        shared_passage=shared_passage,
        quoted=quoted,
    )
    return templates.get_template("page.html").render(
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _common(original: str, copy: str) -> list[Span]:
    """The stretches of the original that the copy has as well."""
    spans, at = [], 0
    for passage in word_diff(original, copy):
        if not passage.changed:
            spans.append((at, at + len(passage.before)))
        at += len(passage.before)
    return spans


def _longest_in_all(of_each: Iterable[list[Span]]) -> Span:
    shared, *others = of_each
    for spans in others:
        shared = list(_overlaps(shared, spans))
    return max(shared, key=lambda span: span[1] - span[0], default=(0, 0))


def _overlaps(some: list[Span], others: list[Span]) -> Iterator[Span]:
    both = ((max(a, c), min(b, d)) for a, b in some for c, d in others)
    return ((start, end) for start, end in both if start < end)
