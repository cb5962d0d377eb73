"""`firstcopy seed`."""

import signal
import sys

import click

from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.options import settings_options
from firstcopy.cli.run import stop_on_signal
from firstcopy.settings.engine import parse_field
from firstcopy.settings.service import ServiceSettings
from firstcopy.settings.tools import SERVICE_ONLY


def _stand_in(typed: str) -> tuple[str, str]:
    name, _, field = typed.rpartition("=")
    if not (name.startswith("@") and field):
        raise ValueError("expected @key=FIELD or @header.NAME=FIELD")
    return parse_field(name), parse_field(field)


@click.command("seed")
@click.argument("archives", nargs=-1, required=True, metavar="ARCHIVE...")
@click.option(
    "--field",
    "stand_ins",
    multiple=True,
    type=_stand_in,
    metavar="@NAME=FIELD",
    help="The archive's field for what the service reads from @key or @header.NAME.  [repeatable]",
)
@settings_options(ServiceSettings, hidden={*SERVICE_ONLY, "state_dir"} - {"shard"})
def command(
    archives: tuple[str, ...], stand_ins: tuple[tuple[str, str], ...], settings: ServiceSettings
) -> None:
    """Put an archive into the service's index, and publish nothing.

    Give it the settings of `run`, before the service first runs. Later copies of the archive's
    events are then set aside. If it is interrupted, the same command goes on where it stopped.

    \b
        firstcopy seed archive.jsonl.gz --bootstrap-servers localhost:9092 --input news
    """
    from firstcopy.corpus.seed import seed
    from firstcopy.events.model import Stopped

    tune_interpreter(settings.memory)
    try:
        seed(archives, settings, dict(stand_ins), stop_on_signal(), sys.stderr.isatty())
    except Stopped:
        click.echo("Interrupted. Run the same command to go on.", err=True)
        raise SystemExit(128 + signal.SIGINT) from None
