"""`firstcopy block`."""

import click

from firstcopy.cli.tool_command import ToolCommand, action_options, carry_out, tool_options
from firstcopy.settings.tools import ToolSettings


@click.command("block", cls=ToolCommand)
@click.argument("which", metavar="ID_OR_SOURCE")
@click.option("--lift", is_flag=True, help="End the block instead.")
@action_options
@tool_options
def command(
    which: str,
    files: tuple[str, ...],
    lift: bool,
    who: str | None,
    wait: int,
    as_json: bool,
    settings: ToolSettings,
) -> None:
    """Take an event down, and set its later copies aside.

    Its edits, copies, excerpts and longer versions are set aside as `blocked`, whatever the window,
    until the block is lifted. A rewrite passes. An id means all its versions. What is already in
    clean stays there. Exits with 0 if it is done, 1 if it was refused, 2 on an error, and 3 if the
    service has yet to answer.

    \b
        firstcopy block story-17 --bootstrap-servers localhost:9092 --input news
        firstcopy block story-17 --lift --bootstrap-servers localhost:9092 --input news
        firstcopy block story-17 news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl
    """
    carry_out("lift" if lift else "block", which, files, who, wait, as_json, settings)
