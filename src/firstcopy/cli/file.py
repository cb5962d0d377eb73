"""`firstcopy file`."""

import signal

import click

from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.options import settings_options
from firstcopy.settings.files import FileSettings


@click.command("file")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@settings_options(FileSettings, hidden=("schema_registry", "schema_registry_option"))
def command(inputs: tuple[str, ...], settings: FileSettings) -> None:
    """Remove near-duplicates from JSON Lines files.

    Each INPUT is plain or gzip, and - is stdin. They are read in the order given. With
    --state-dir, a later run knows the events that this one kept.

    \b
        firstcopy file news.jsonl.gz --clean clean.jsonl --duplicates duplicates.jsonl
    """
    on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up, as on Ctrl-C
    try:
        from firstcopy.files.run import deduplicate

        tune_interpreter(settings.memory)
        deduplicate(inputs, settings)
    except KeyboardInterrupt:
        click.echo("Interrupted. Run the same command to start again.", err=True)
        raise SystemExit(128 + signal.SIGINT) from None
    except BrokenPipeError:
        # Whatever was reading, `head` say, has had enough. Other tools end in silence too.
        raise SystemExit(128 + signal.SIGPIPE) from None
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)
