"""`firstcopy release`."""

import click

from firstcopy.cli.tool_command import ToolCommand, print_json, tool_options
from firstcopy.settings.tools import ToolSettings

STATUSES = {"released": 0, "already_clean": 0, "refused": 1, "pending": 3}


@click.command("release", cls=ToolCommand)
@click.argument("which", metavar="ID_OR_SOURCE")
@click.option(
    "--wait",
    type=click.IntRange(min=0),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for the service's answer.",
)
@tool_options
def command(
    which: str, files: tuple[str, ...], wait: int, as_json: bool, settings: ToolSettings
) -> None:
    """Publish a duplicate to clean after all, once.

    An id means its latest version. One that was edited or deleted since is refused. On Kafka, the
    running service does the publishing. Exits with 0 if the event is now in clean, 1 if it was
    refused, 2 on an error, and 3 if the service has yet to answer.

    \b
        firstcopy release story-17 --bootstrap-servers localhost:9092 --input news
        firstcopy release story-17 news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl
    """
    from firstcopy.tools.display import release_lines, show
    from firstcopy.tools.file_run import FileRun
    from firstcopy.tools.release import files as on_files
    from firstcopy.tools.release import topics as on_topics
    from firstcopy.tools.run import open_run
    from firstcopy.tools.topic_run import TopicRun

    with open_run(settings, files) as run:
        if isinstance(run, FileRun):
            outcome = on_files.release(run, which)
        else:
            assert isinstance(run, TopicRun)
            outcome = on_topics.release(run, which, wait)
    if as_json:
        print_json(outcome)
    else:
        show(release_lines(outcome))
    raise SystemExit(STATUSES[outcome.result])
