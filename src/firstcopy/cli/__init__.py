"""The `firstcopy` command."""

from difflib import get_close_matches
from importlib import import_module
from typing import cast

import click

from firstcopy.errors import FirstcopyError
from firstcopy.version import VERSION

# A command's module is imported only when it is used, so that `--help` is quick.
MODULES = {
    "file": ("file",),
    "service": ("run", "review", "demo"),
    "lineage": ("audit", "explain", "release", "block"),
    "erase": ("erase",),
    "corpus": ("pairs", "sign", "learn", "tune", "seed"),
}
COMMANDS = {
    "run": "Remove near-duplicates from Kafka topics.",
    "file": "Remove near-duplicates from files.",
    "demo": "Watch the service work on a sample feed.",
    "audit": "Verify that nothing was lost or wrongly set aside.",
    "explain": "Show why an event was kept or set aside.",
    "release": "Publish a duplicate to clean after all.",
    "block": "Take an event down, and set its later copies aside.",
    "erase": "Forget everything about one scope, such as a tenant.",
    "review": "Search, release and take down events in a browser.",
    "seed": "Put an archive into the service's index.",
    "pairs": "List every pair of similar events.",
    "sign": "Write each event's MinHash and SimHash.",
    "tune": "Write a report that helps to choose the settings.",
    "learn": "Suggest settings from your answers about pairs of events.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name, commands in MODULES.items():
            if cmd_name in commands:
                module = import_module(f"firstcopy.cli.{name}")
                return cast(click.Command, getattr(module, f"{cmd_name}_command"))
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and (guesses := get_close_matches(args[0], COMMANDS, n=1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {guesses[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except FirstcopyError as error:
            raise click.ClickException(str(error)) from error
        except EOFError as error:
            # Click would take it for Ctrl-D, and print only "Aborted!".
            raise RuntimeError("some data ended too soon") from error
        except click.UsageError as error:
            # Click would repeat it, and in `-X sasl.password SECRET` it is a secret.
            if error.message.startswith("Got unexpected extra argument"):
                raise click.UsageError(
                    "An argument belongs to no flag. Write pairs as KEY=VALUE, "
                    "and quote a value that has spaces.",
                    error.ctx,
                ) from None
            raise


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`firstcopy COMMAND --help` shows a command's flags, with an example.",
)
@click.version_option(VERSION)
def main() -> None:
    """Keep the first copy of each piece of content, and set later near-copies aside.

    \b
        firstcopy demo
        firstcopy run --bootstrap-servers localhost:9092 --input news
        firstcopy file news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl
    """
