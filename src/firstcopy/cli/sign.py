"""`firstcopy sign`."""

import click

from firstcopy.cli.corpus_command import only
from firstcopy.cli.file import interruptible
from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.options import settings_options
from firstcopy.settings.corpus import FOR_SIGNATURES, SignSettings, all_but


@click.command("sign")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@settings_options(SignSettings, hidden=all_but(FOR_SIGNATURES))
def command(inputs: tuple[str, ...], settings: SignSettings) -> None:
    """Write each event's MinHash and SimHash, and estimate the number of distinct texts.

    Each row has id, minhash (128 numbers of 32 bits) and simhash (16 hexadecimal digits). An INPUT
    is whatever `firstcopy file` reads.

    \b
        firstcopy sign articles.jsonl --output signatures.jsonl
    """
    with interruptible():
        from firstcopy.corpus.commands import write_signatures

        tune_interpreter(settings.memory)
        write_signatures(inputs, only(FOR_SIGNATURES, settings))
