import json
from pathlib import Path

from click.testing import CliRunner

from firstcopy.cli import main

FIELDS = ("--scope", "site", "--time", "time", "--preset", "news")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def tune(directory, *arguments):
    """The figures of a report, whose page is `directory / "report.html"`."""
    result = run("tune", "--json", "--report", Path(directory, "report.html"), *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def step(report, threshold):
    return next(step for step in report["steps"] if step["threshold"] == threshold)


def save(directory, content):
    path = Path(directory, "news.jsonl")
    path.write_text(content, encoding="utf-8")
    return path
