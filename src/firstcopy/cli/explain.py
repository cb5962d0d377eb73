"""`firstcopy explain`."""

import click

from firstcopy.cli.tool_command import ToolCommand, print_json, tool_options
from firstcopy.settings.tools import ToolSettings
from firstcopy.terminal import printable


@click.command("explain", cls=ToolCommand)
@click.argument("which", metavar="ID_OR_SOURCE")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    metavar="NUMBER",
    help="Most versions of an id, and most copies of each, to list.",
)
@tool_options
def command(
    which: str, files: tuple[str, ...], limit: int, as_json: bool, settings: ToolSettings
) -> None:
    """Show why an event was kept or set aside.

    A duplicate is shown with its original, their similarity and a word diff; an original, with its
    copies. A source is TOPIC:PARTITION:OFFSET or FILE:LINE. After it come the arguments of the
    `run` or `file` in question. Exits with 1 if there is no such event.

    \b
        firstcopy explain story-17 --bootstrap-servers localhost:9092 --input news
        firstcopy explain story-17 news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl
    """
    from firstcopy.lineage.display import show
    from firstcopy.lineage.explain import explain
    from firstcopy.lineage.explain.display import explanation_lines
    from firstcopy.lineage.reader import open_run

    with open_run(settings, files) as run:
        explanation = explain(run, which, limit)
    if as_json:
        print_json(explanation)
    else:
        show(explanation_lines(explanation))
    if not explanation.events:
        field = run.settings.id
        raise click.ClickException(
            printable(f"no event has the id or source {which}. Ids were read from --id {field}.")
        )
