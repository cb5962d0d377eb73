"""What the commands audit, explain and release have in common."""

import json

import click

from firstcopy.cli.options import Callback, settings_options
from firstcopy.errors import FirstcopyError
from firstcopy.settings.tools import SERVICE_ONLY, ToolSettings
from firstcopy.terminal import printable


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


def print_json(result: object) -> None:
    """In ASCII, so that no character of a story can act on a terminal."""
    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(result), indent=2))
