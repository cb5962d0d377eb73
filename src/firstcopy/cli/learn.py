"""`firstcopy learn`."""

import click

from firstcopy.cli.corpus_command import only
from firstcopy.cli.options import settings_options
from firstcopy.settings.corpus import FOR_LEARNING, all_but
from firstcopy.settings.files import InputSettings


@click.command("learn")
@click.argument("answers", nargs=-1, required=True, metavar="ANSWERS...")
@settings_options(InputSettings, hidden=all_but(FOR_LEARNING))
def command(answers: tuple[str, ...], settings: InputSettings) -> None:
    """Print the settings that your answers about pairs of events suggest.

    Each line of ANSWERS has an original, an event, and the label copy or distinct. The report of
    `firstcopy tune` asks for twenty, and saves this file. The evidence goes to stderr.

    \b
        {"original": {"text": "..."}, "event": {"text": "..."}, "label": "copy"}

    \b
        firstcopy learn answers.jsonl > learned.yaml
        firstcopy file feed.jsonl --clean clean.jsonl --config learned.yaml
    """
    from firstcopy.lineage.answers import read_answers
    from firstcopy.matching.learning import learn

    advice = learn(read_answers(answers, only(FOR_LEARNING, settings)))
    click.echo("\n".join(advice.explanation), err=True)
    click.echo(advice.yaml, nl=False)
