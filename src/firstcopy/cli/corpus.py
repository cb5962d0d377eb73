"""`firstcopy pairs`, `sign`, `learn`, `tune` and `seed`."""

import signal
import sys
from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

import click
from click.core import ParameterSource

from firstcopy.cli.file import interruptible
from firstcopy.cli.help import KAFKA, OTHER_SETTINGS, READING, Command
from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.lineage import ToolCommand, print_json
from firstcopy.cli.options import settings_options
from firstcopy.cli.service import stop_on_signal
from firstcopy.errors import SettingsError
from firstcopy.settings.base import flag_name
from firstcopy.settings.corpus import (
    FOR_LEARNING,
    FOR_PAIRS,
    FOR_SIGNATURES,
    PairsSettings,
    SignSettings,
    all_but,
)
from firstcopy.settings.files import InputSettings
from firstcopy.settings.reading import parse_field
from firstcopy.settings.service import ServiceSettings
from firstcopy.settings.tools import SERVICE_ONLY, ToolSettings
from firstcopy.settings.urls import is_url

Model = TypeVar("Model", bound=InputSettings)

# Accepted like SERVICE_ONLY: a trial has a state of its own, and no outputs.
OF_NO_EFFECT = (
    "clean", "duplicates", "dead_letter", "group", "mode", "state_dir", "shards",
    "partitioned_by_scope", "lineage",
)  # fmt: skip


def only(used: Collection[str], settings: Model) -> Model:
    """Other settings are refused as flags, but passed over in a file that serves every command."""
    context, unused = click.get_current_context(), all_but(used)
    for name in unused:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            command = f"`firstcopy {context.info_name}`"
            raise SettingsError(f"{flag_name(name)} has no effect on {command}. Leave it out.")
    return type(settings)(**{name: value for name, value in settings if name not in unused})


@click.command("pairs", cls=Command)
@click.argument("paths", nargs=-1, required=True, metavar="INPUT...")
@settings_options(PairsSettings, hidden=all_but(FOR_PAIRS))
def pairs_command(paths: tuple[str, ...], settings: PairsSettings) -> None:
    """List every pair of events whose Jaccard similarity reaches the threshold.

    \b
        firstcopy pairs articles.jsonl --output pairs.csv
        firstcopy pairs test.parquet --against train/ --output leaks.csv

    Each row has id, other_id and similarity. The other event is the earlier one, or with --against
    the reference's. An INPUT is whatever `firstcopy file` reads.
    """
    with interruptible():
        from firstcopy.corpus.commands import write_pairs

        tune_interpreter(settings.memory)
        write_pairs(paths, only(FOR_PAIRS, settings))


@click.command("sign", cls=Command)
@click.argument("paths", nargs=-1, required=True, metavar="INPUT...")
@settings_options(SignSettings, hidden=all_but(FOR_SIGNATURES))
def sign_command(paths: tuple[str, ...], settings: SignSettings) -> None:
    """Write each event's MinHash and SimHash, and estimate the number of distinct texts.

    \b
        firstcopy sign articles.jsonl --output signatures.jsonl

    Each row has id, minhash (128 numbers of 32 bits) and simhash (16 hexadecimal digits). An INPUT
    is whatever `firstcopy file` reads.
    """
    with interruptible():
        from firstcopy.corpus.commands import write_signatures

        tune_interpreter(settings.memory)
        write_signatures(paths, only(FOR_SIGNATURES, settings))


def _scope_name(typed: str) -> str:
    from firstcopy.events.values import as_label

    if not (name := as_label(typed)):
        raise ValueError("expected the name of a scope")
    return name


for_scope = click.option(
    "--for-scope",
    type=_scope_name,
    metavar="NAME",
    help="Work on this scope alone, with its own settings, and print its section of `scopes`.",
)


@click.command("learn", cls=Command)
@click.argument("answers", nargs=-1, required=True, metavar="ANSWERS...")
@for_scope
@settings_options(InputSettings, hidden=all_but(FOR_LEARNING))
def learn_command(answers: tuple[str, ...], for_scope: str | None, settings: InputSettings) -> None:
    """Print the settings that your answers about pairs of events suggest.

    \b
        firstcopy learn answers.jsonl > learned.yaml
        firstcopy file feed.jsonl --clean clean.jsonl --config learned.yaml

    The report of `firstcopy tune` asks you about twenty pairs, and saves ANSWERS. The reasons for
    the settings go to stderr. Each line of the file has two events, and the label copy or distinct:

    \b
        {"original": {"text": "..."}, "event": {"text": "..."}, "label": "copy"}
    """
    from firstcopy.lineage.answers import read_answers
    from firstcopy.matching.learning import learn

    comparing = only(FOR_LEARNING, settings.of_scope(for_scope))
    advice = learn(read_answers(answers, comparing, for_scope))
    click.echo("\n".join(advice.explanation), err=True)
    click.echo(advice.as_yaml(settings, for_scope), nl=False)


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
    type=click.Path(dir_okay=False),
    default="firstcopy-tune.html",
    show_default=True,
    help="The page to write.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the report's figures as JSON.")
@for_scope
@settings_options(ToolSettings, hidden=(*SERVICE_ONLY, *OF_NO_EFFECT))
def tune_command(
    files: tuple[str, ...],
    sample: int,
    report: str,
    as_json: bool,
    for_scope: str | None,
    settings: ToolSettings,
) -> None:
    """Write a report that helps to choose the settings.

    \b
        firstcopy tune news.jsonl.gz
        firstcopy tune --bootstrap-servers localhost:9092 --input news

    It tries each threshold from 0.5 to 1 on a sample of your files or topics. The report then asks
    which of twenty pairs are copies, for `firstcopy learn`. It is safe beside a running service.
    """
    from firstcopy.corpus.tune.command import sum_up, tune
    from firstcopy.corpus.tune.command_line import CommandLine

    if is_url(report):  # not repeated, since it may hold a secret
        raise SettingsError("--report cannot be a URL. Name a local file.")
    command = CommandLine(
        files, sample, for_scope, settings, left_out=(*SERVICE_ONLY, *OF_NO_EFFECT)
    )
    figures = tune(command, Path(report))
    if as_json:
        print_json(figures)
    else:
        sum_up(figures, Path(report))


def _stand_in(typed: str) -> tuple[str, str]:
    name, _, field = typed.rpartition("=")
    if not (name.startswith("@") and field):
        raise ValueError("expected @key=FIELD or @header.NAME=FIELD")
    return parse_field(name), parse_field(field)


@click.command("seed", cls=Command, epilog=OTHER_SETTINGS)
@click.argument("archives", nargs=-1, required=True, metavar="ARCHIVE...")
@click.option(
    "--field",
    "stand_ins",
    multiple=True,
    type=_stand_in,
    metavar="@NAME=FIELD",
    help="The archive's field for what the service reads from @key or @header.NAME.  [repeatable]",
)
@settings_options(ServiceSettings, shown=("input", *KAFKA, *READING, "shards", "shard", "memory"))
def seed_command(
    archives: tuple[str, ...], stand_ins: tuple[tuple[str, str], ...], settings: ServiceSettings
) -> None:
    """Put an archive into the service's index, and publish nothing.

    \b
        firstcopy seed archive.jsonl.gz --bootstrap-servers localhost:9092 --input news

    Run it before the service first starts. Later copies of the archive's events are then set aside.
    If it is interrupted, the same command goes on where it stopped.
    """
    from firstcopy.corpus.seed import seed
    from firstcopy.events.model import Stopped

    tune_interpreter(settings.memory)
    try:
        seed(archives, settings, dict(stand_ins), stop_on_signal(), sys.stderr.isatty())
    except Stopped:
        click.echo("Interrupted. Run the same command to go on.", err=True)
        raise SystemExit(128 + signal.SIGINT) from None
