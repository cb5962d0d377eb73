"""`firstcopy pairs`."""

import click

from firstcopy.cli.corpus_command import only
from firstcopy.cli.file import interruptible
from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.options import settings_options
from firstcopy.settings.corpus import FOR_PAIRS, PairsSettings, all_but


@click.command("pairs")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@settings_options(PairsSettings, hidden=all_but(FOR_PAIRS))
def command(inputs: tuple[str, ...], settings: PairsSettings) -> None:
    """List every pair of events whose Jaccard similarity reaches the threshold.

    Each row has id, other_id and similarity. The other event is the earlier one, or with --against
    the reference's. An INPUT is whatever `firstcopy file` reads.

    \b
        firstcopy pairs articles.jsonl --output pairs.csv
        firstcopy pairs test.parquet --against train/ --output leaks.csv
    """
    with interruptible():
        from firstcopy.corpus.commands import write_pairs

        tune_interpreter(settings.memory)
        write_pairs(inputs, only(FOR_PAIRS, settings))
