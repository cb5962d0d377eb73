"""The report as one HTML page that needs nothing else."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from markupsafe import Markup

from firstcopy.corpus.tune import wording
from firstcopy.corpus.tune.command_line import CommandLine
from firstcopy.corpus.tune.model import Report
from firstcopy.corpus.tune.questions import questions
from firstcopy.corpus.tune.remedies import Remedies
from firstcopy.corpus.tune.sample import Sample
from firstcopy.corpus.tune.trial import Trial
from firstcopy.matching.changes import Change, ChangeFinder
from firstcopy.matching.verdict import IN_WORDS
from firstcopy.web.pages.comparison import comparison
from firstcopy.web.pages.templates import environment

ASSETS = Path(__file__).with_name("assets")
SCRIPTS = ("page.js", "questions.js")


def render(report: Report, sample: Sample, trials: list[Trial], command: CommandLine) -> str:
    events = {event.record.source: event for event in sample.events}
    finder, templates = ChangeFinder(sample.settings), environment(ASSETS)
    by_threshold = {trial.threshold: trial for trial in trials if not trial.set_aside}

    def changes(original: str, later: str) -> list[Change]:
        return finder.between(events[original], events[later])

    templates.globals.update(
        comparison=cache(comparison),  # most pairs come up at several thresholds
        changes=cache(changes),
        report=report,
        events=events,
        say=wording,
        in_words=IN_WORDS,
        questions=questions(sample, by_threshold[report.threshold], finder),
        remedies=Remedies(sample, list(by_threshold.values()), finder),
        command=command,
    )
    script = "".join((ASSETS / name).read_text(encoding="utf-8") for name in SCRIPTS)
    return templates.get_template("page.html").render(
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
