"""`firstcopy release`."""

import click

from firstcopy.cli.tool_command import ToolCommand, action_options, carry_out, tool_options
from firstcopy.settings.tools import ToolSettings


@click.command("release", cls=ToolCommand)
@click.argument("which", metavar="ID_OR_SOURCE")
@action_options
@tool_options
def command(
    which: str,
    files: tuple[str, ...],
    who: str | None,
    wait: int,
    as_json: bool,
    settings: ToolSettings,
) -> None:
    """Publish a duplicate to clean after all, once.

    An id means its latest version. One that was edited or deleted since is refused. On Kafka, the
    running service does the publishing. Exits with 0 if the event is now in clean, 1 if it was
    refused, 2 on an error, and 3 if the service has yet to answer.

    \b
        firstcopy release story-17 --bootstrap-servers localhost:9092 --input news
        firstcopy release story-17 news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl
    """
    carry_out("release", which, files, who, wait, as_json, settings)
