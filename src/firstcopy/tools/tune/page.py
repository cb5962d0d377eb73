"""The report as one HTML page that needs nothing else."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from markupsafe import Markup

from firstcopy.matching.verdict import IN_WORDS
from firstcopy.pages.comparison import comparison
from firstcopy.pages.templates import environment
from firstcopy.tools.tune import wording
from firstcopy.tools.tune.command_line import CommandLine
from firstcopy.tools.tune.model import Report
from firstcopy.tools.tune.remedies import Remedies
from firstcopy.tools.tune.sample import Sample

ASSETS = Path(__file__).with_name("assets")


def render(report: Report, sample: Sample, remedies: Remedies, command: CommandLine) -> str:
    templates = environment(ASSETS)
    templates.globals.update(
        comparison=cache(comparison),  # most pairs come up at several thresholds
        report=report,
        events={event.record.source: event for event in sample.events},
        say=wording,
        in_words=IN_WORDS,
        remedies=remedies,
        command=command,
    )
    script = (ASSETS / "page.js").read_text(encoding="utf-8")
    return templates.get_template("page.html").render(
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
