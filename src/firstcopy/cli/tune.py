"""`firstcopy tune`."""

from pathlib import Path

import click

from firstcopy.cli.options import settings_options
from firstcopy.cli.tool_command import ToolCommand, print_json
from firstcopy.settings.tools import SERVICE_ONLY, ToolSettings

# Accepted like SERVICE_ONLY: a trial has a state of its own, and no outputs.
OF_NO_EFFECT = (
    "clean", "duplicates", "dead_letter", "group", "mode", "state_dir", "shards",
    "partitioned_by_scope", "lineage",
)  # fmt: skip


@click.command("tune", cls=ToolCommand)
@click.argument("files", nargs=-1, metavar="[INPUT]...")
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    default=25_000,
    show_default=True,
    metavar="NUMBER",
    help="How many events: the first of files, or the latest of topics.",
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    default="firstcopy-tune.html",
    show_default=True,
    help="The page to write.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the report's figures as JSON.")
@settings_options(ToolSettings, hidden=(*SERVICE_ONLY, *OF_NO_EFFECT))
def command(
    files: tuple[str, ...], sample: int, report: Path, as_json: bool, settings: ToolSettings
) -> None:
    """Write a report that helps to choose the settings.

    It judges a sample of the INPUT files, or of the --input topics, at each threshold
    from 0.5 to 1, and asks which of twenty pairs are copies, for `firstcopy learn`.
    It commits no offsets and touches no state.

    \b
        firstcopy tune news.jsonl.gz
        firstcopy tune --bootstrap-servers localhost:9092 --input news
    """
    from firstcopy.corpus.tune.command import sum_up, tune
    from firstcopy.corpus.tune.command_line import CommandLine

    again = CommandLine(files, sample, settings, left_out=(*SERVICE_ONLY, *OF_NO_EFFECT))
    figures = tune(files, settings, sample, report, again)
    if as_json:
        print_json(figures)
    else:
        sum_up(figures, report)
