from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.files import peers, scale, start
from benchmarks.kit import Kit
from benchmarks.latency import latency
from benchmarks.service import drain, shards

PARTS = {part.__name__: part for part in (peers, scale, start, drain, latency, shards)}


@click.command(epilog="\n\n".join(f"{name}: {part.__doc__}" for name, part in PARTS.items()))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--kit",
    "directory",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help=Kit.__doc__,
)
@click.option("--scale", default=1.0, help="Shortens every feed, for a quick look: try 0.2.")
@click.option(
    "--runs", default=1, help="Repeats each run over a file or a backlog, for the median."
)
def main(parts, directory, scale, runs):
    """Runs the named parts, or all, and prints their tables. Let nothing else run meanwhile."""
    for part in parts or PARTS:
        with TemporaryDirectory(prefix="firstcopy-bench-") as scratch:
            PARTS[part](Kit(directory, scale, runs), Path(scratch))


main()
