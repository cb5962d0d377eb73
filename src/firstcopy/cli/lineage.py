"""`firstcopy audit`, `explain`, `release` and `block`."""

import getpass
import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from firstcopy.cli.help import KAFKA, OTHER_SETTINGS, OUTPUTS, Command
from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.options import Callback, settings_options
from firstcopy.errors import FirstcopyError
from firstcopy.settings.tools import ToolSettings
from firstcopy.terminal import printable

if TYPE_CHECKING:
    from firstcopy.actions.records import Action

STATUSES = {"refused": 1, "pending": 3}
TO_FIND_A_RUN = ("input", *OUTPUTS, *KAFKA, "shards", "state_dir")


class CommandError(click.ClickException):
    """Status 1 is an answer, such as a breach. This one says that there is none."""

    exit_code = 2


class ToolCommand(Command):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except FirstcopyError as error:
            raise CommandError("\n".join(map(printable, str(error).split("\n")))) from error


def tool_options(function: Callback) -> Callback:
    """The command receives `files`, `as_json` and `settings`."""
    function = settings_options(ToolSettings, shown=TO_FIND_A_RUN)(function)
    function = click.option("--json", "as_json", is_flag=True, help="Print JSON.")(function)
    return click.argument("files", nargs=-1, metavar="[INPUT]...")(function)


def limit_option(help: str) -> Callable[[Callback], Callback]:
    count = click.IntRange(min=1)
    return click.option(
        "--limit", type=count, default=20, show_default=True, metavar="NUMBER", help=help
    )


def action_options(function: Callback) -> Callback:
    """The command receives `who` and `wait`."""
    function = click.option(
        "--wait",
        type=click.IntRange(min=0),
        default=60,
        show_default=True,
        metavar="SECONDS",
        help="How long to wait for the service's answer.",
    )(function)
    return click.option(
        "--who",
        default=_login,
        metavar="NAME",
        help="Name to record with the request; your login unless set.",
    )(function)


def _login() -> str | None:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return None


def carry_out(
    action: "Action",
    which: str,
    files: tuple[str, ...],
    who: str | None,
    wait: int,
    as_json: bool,
    settings: ToolSettings,
) -> None:
    """Of several versions, the one that fared worst gives the exit status and the JSON."""
    from msgspec.structs import asdict

    from firstcopy.lineage.actions import act_on
    from firstcopy.lineage.display import outcome_line, show
    from firstcopy.lineage.reader import open_run

    with open_run(settings, files) as run:
        outcomes = act_on(run, action, which, who, wait)
    worst = max(reversed(outcomes), key=lambda outcome: STATUSES.get(outcome.result, 0))
    if not as_json:
        show(map(outcome_line, outcomes))
    else:
        print_json(worst if action == "release" else asdict(worst) | {"versions": outcomes})
    raise SystemExit(STATUSES.get(worst.result, 0))


def print_json(result: object) -> None:
    """In ASCII, so that no character of a story can act on a terminal."""
    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(result), indent=2))


@click.command("audit", cls=ToolCommand, epilog=OTHER_SETTINGS)
@limit_option("How many findings of each kind to list. All are counted.")
@tool_options
def audit_command(
    files: tuple[str, ...], limit: int, as_json: bool, settings: ToolSettings
) -> None:
    """Verify that nothing was lost or wrongly set aside.

    \b
        firstcopy audit --bootstrap-servers localhost:9092 --input news
        firstcopy audit news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl

    It checks that each input record is in exactly one output, that each original is in clean, and
    that each similarity is right. It exits with 1 if a check fails, and with 2 on an error.
    """
    from firstcopy.lineage.audit import audit
    from firstcopy.lineage.audit.display import audit_lines
    from firstcopy.lineage.display import show
    from firstcopy.lineage.reader import open_run

    tune_interpreter(settings.memory)
    with open_run(settings, files) as run:
        report = audit(run, limit)
    if as_json:
        print_json(report.as_json())
    else:
        show(audit_lines(report))
    raise SystemExit(0 if report.passed else 1)


@click.command("explain", cls=ToolCommand, epilog=OTHER_SETTINGS)
@click.argument("which", metavar="ID_OR_SOURCE")
@limit_option("How many versions of an id, and how many copies of each, to list.")
@tool_options
def explain_command(
    which: str, files: tuple[str, ...], limit: int, as_json: bool, settings: ToolSettings
) -> None:
    """Show why an event was kept or set aside.

    \b
        firstcopy explain story-17 --bootstrap-servers localhost:9092 --input news
        firstcopy explain story-17 news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl

    Name the event by its id, or by its source: TOPIC:PARTITION:OFFSET or FILE:LINE. A duplicate is
    shown with its original and the words that changed, and an original with its copies. It exits
    with 1 if there is no such event.
    """
    from firstcopy.lineage.display import show
    from firstcopy.lineage.explain import explain
    from firstcopy.lineage.explain.display import explanation_lines
    from firstcopy.lineage.reader import open_run

    tune_interpreter(settings.memory)
    with open_run(settings, files) as run:
        explanation = explain(run, which, limit)
    if as_json:
        print_json(explanation)
    else:
        show(explanation_lines(explanation))
    if not explanation.events:
        field = " or ".join(dict.fromkeys(filter(None, run.settings.in_any_input("id"))))
        raise click.ClickException(
            printable(f"no event has the id or source {which}. Ids were read from --id {field}.")
        )


@click.command("release", cls=ToolCommand, epilog=OTHER_SETTINGS)
@click.argument("which", metavar="ID_OR_SOURCE")
@action_options
@tool_options
def release_command(
    which: str,
    files: tuple[str, ...],
    who: str | None,
    wait: int,
    as_json: bool,
    settings: ToolSettings,
) -> None:
    """Publish a duplicate to clean after all, once.

    \b
        firstcopy release story-17 --bootstrap-servers localhost:9092 --input news
        firstcopy release story-17 news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl

    An id means its latest version. An event that has since been edited or deleted is refused. On
    Kafka, the running service does the publishing.

    It exits with 0 if the event is now in clean, 1 if it was refused, 2 on an error, and 3 if the
    service has not answered yet.
    """
    carry_out("release", which, files, who, wait, as_json, settings)


@click.command("block", cls=ToolCommand, epilog=OTHER_SETTINGS)
@click.argument("which", metavar="ID_OR_SOURCE")
@click.option("--lift", is_flag=True, help="End the take-down.")
@action_options
@tool_options
def block_command(
    which: str,
    files: tuple[str, ...],
    lift: bool,
    who: str | None,
    wait: int,
    as_json: bool,
    settings: ToolSettings,
) -> None:
    """Take an event down, and set its later copies aside.

    \b
        firstcopy block story-17 --bootstrap-servers localhost:9092 --input news
        firstcopy block story-17 --lift --bootstrap-servers localhost:9092 --input news
        firstcopy block story-17 news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl

    Until you lift the block, its edits, copies, excerpts and longer versions are set aside as
    `blocked`. A rewrite passes. An id means all its versions. What is already in clean stays there.

    It exits with 0 if it is done, 1 if it was refused, 2 on an error, and 3 if the service has not
    answered yet.
    """
    carry_out("lift" if lift else "block", which, files, who, wait, as_json, settings)
