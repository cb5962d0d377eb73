"""`firstcopy audit`."""

import click

from firstcopy.cli.tool_command import ToolCommand, print_json, tool_options
from firstcopy.settings.tools import ToolSettings


@click.command("audit", cls=ToolCommand)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    metavar="NUMBER",
    help="Most findings of each kind to list. All are counted.",
)
@tool_options
def command(files: tuple[str, ...], limit: int, as_json: bool, settings: ToolSettings) -> None:
    """Verify that nothing was lost or wrongly set aside.

    Checks that each input record is in exactly one output, that each original is in clean, and
    that each similarity recomputes. Give it the arguments of the `run` or `file` in question.
    Exits with 1 on a breach, and with 2 if it could not check.

    \b
        firstcopy audit --bootstrap-servers localhost:9092 --input news
        firstcopy audit news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl
    """
    from firstcopy.lineage.audit import audit
    from firstcopy.lineage.audit.display import audit_lines
    from firstcopy.lineage.display import show
    from firstcopy.lineage.reader import open_run

    with open_run(settings, files) as run:
        report = audit(run, limit)
    if as_json:
        print_json(report.as_json())
    else:
        show(audit_lines(report))
    raise SystemExit(0 if report.passed else 1)
