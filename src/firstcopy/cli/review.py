"""`firstcopy review`."""

import click

from firstcopy.cli.options import settings_options
from firstcopy.cli.run import stop_on_signal
from firstcopy.settings.review import ReviewSettings

# Accepted, so that the flags of `run` can be pasted, but of no effect here.
SERVICE_ONLY = ("check_listen", "check_max_size", "shard")


@click.command("review")
@click.argument("files", nargs=-1, metavar="[INPUT]...")
@settings_options(ReviewSettings, hidden=SERVICE_ONLY)
def command(files: tuple[str, ...], settings: ReviewSettings) -> None:
    """Search, release and take down events in a browser.

    Give it the arguments of the `run` or `file` in question, and a token in
    FIRSTCOPY_REVIEW_TOKEN. It serves until SIGTERM or Ctrl-C.

    \b
        firstcopy review --bootstrap-servers localhost:9092 --input news
        firstcopy review news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl
    """
    from firstcopy.observe.logs import configure_logs

    configure_logs(settings.log_format, settings.log_level)
    stopping = stop_on_signal()
    from firstcopy.web.review.server import serving

    with serving(settings, files) as server:
        server.wait(stopping)
