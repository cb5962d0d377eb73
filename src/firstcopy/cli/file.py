"""`firstcopy file`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from firstcopy.cli.help import Command
from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.options import settings_options
from firstcopy.settings.files import FileSettings


@click.command("file", cls=Command)
@click.argument("paths", nargs=-1, required=True, metavar="INPUT...")
@settings_options(FileSettings, hidden=("schema_registry", "schema_registry_option"))
def file_command(paths: tuple[str, ...], settings: FileSettings) -> None:
    """Remove near-duplicates from files.

    \b
        firstcopy file news.jsonl.gz --clean clean.jsonl --duplicates duplicates.jsonl
        firstcopy file test.csv --against train.parquet --duplicates leaks.csv
        firstcopy file train/ --keep longest --against test.csv --overlap 13 --clean clean/

    Each INPUT is JSON Lines, a JSON array, CSV, TSV, Parquet or Arrow, or a folder of those or of
    text files. It may be at an s3:// URL, and - is stdin. They are read in the order given. An
    output's name gives its format. Without outputs, the run only counts. With --state-dir, a later
    run knows the events that this one kept.
    """
    with interruptible():
        from firstcopy.files.run import deduplicate

        tune_interpreter(settings.memory)
        deduplicate(paths, settings)


@contextmanager
def interruptible() -> Iterator[None]:
    """For a command that writes files, and leaves none behind if it is stopped."""
    on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up, as on Ctrl-C
    try:
        yield
    except KeyboardInterrupt:
        click.echo("Interrupted. Run the same command to start again.", err=True)
        raise SystemExit(128 + signal.SIGINT) from None
    except BrokenPipeError:
        # Whatever was reading, `head` say, has had enough. Other tools end in silence too.
        raise SystemExit(128 + signal.SIGPIPE) from None
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)
