"""What the commands audit, explain, release and block have in common."""

import getpass
import json
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from firstcopy.cli.options import Callback, settings_options
from firstcopy.errors import FirstcopyError
from firstcopy.settings.tools import SERVICE_ONLY, ToolSettings
from firstcopy.terminal import printable

if TYPE_CHECKING:
    from firstcopy.actions.records import Action

STATUSES = {"refused": 1, "pending": 3}


class Trouble(click.ClickException):
    """Status 1 is an answer, such as a breach. This one says that there is none."""

    exit_code = 2


class ToolCommand(click.Command):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except FirstcopyError as error:
            raise Trouble("\n".join(map(printable, str(error).split("\n")))) from error


def tool_options(function: Callback) -> Callback:
    """The command receives `files`, `as_json` and `settings`."""
    function = settings_options(ToolSettings, hidden=SERVICE_ONLY)(function)
    function = click.option("--json", "as_json", is_flag=True, help="Print JSON.")(function)
    return click.argument("files", nargs=-1, metavar="[INPUT]...")(function)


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
        "--who", default=_login, metavar="NAME", help="Who asks, for the record. [default: you]"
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
