"""`firstcopy run`, `review` and `demo`."""

import logging
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import click

from firstcopy.cli.help import GROUPS, KAFKA, OTHER_SETTINGS, OUTPUTS, Command
from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.options import settings_options
from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.settings.review import ReviewSettings
from firstcopy.settings.service import ServiceSettings

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

SHOWN_FOR_REVIEW = (
    "input", *OUTPUTS, *KAFKA, *GROUPS["Review pages"], "check_url", "check_token", "allow_origin",
    "shards", "state_dir", "listen", "log_format", "log_level",
)  # fmt: skip


@click.command("run", cls=Command)
@settings_options(ServiceSettings)
def run_command(settings: ServiceSettings) -> None:
    """Remove near-duplicates from Kafka topics, exactly once.

    \b
        firstcopy run --bootstrap-servers localhost:9092 --input news
        firstcopy run --config firstcopy.yaml --mode tag

    The first example writes what it keeps to the topic news.clean, and the copies to
    news.duplicates. The second is a trial, which marks copies and removes none.

    For a standby, start the same command again with another --state-dir and --listen.
    On SIGTERM or Ctrl-C it finishes the current batch and exits with 0.
    """
    from firstcopy.observe.logs import configure_logs

    configure_logs(settings.log_format, settings.log_level)
    stopping = stop_on_signal()
    # On a thread of its own, no signal handler can interrupt it inside a lock or a commit.
    with ThreadPoolExecutor(1, thread_name_prefix="service") as thread:
        serving = thread.submit(_serve, settings, stopping)
        # A signal may reach any thread, but its handler runs only when this one wakes.
        while not wait([serving], timeout=0.1).done:
            pass
        try:
            serving.result()
        except FirstcopyError as error:
            if settings.log_format == "text":
                raise
            logging.getLogger(__name__).error("%s", error)
            raise SystemExit(1) from None


def stop_on_signal() -> Event:
    stopping = Event()

    def stop(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)  # a second one kills, which loses nothing
        stopping.set()

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    return stopping


def _serve(settings: ServiceSettings, stopping: Event) -> None:
    from firstcopy.observe.metrics import metrics_for
    from firstcopy.web.http.health import serving

    metrics = metrics_for(settings)
    with ExitStack() as servers:
        # Probes must be answered while the rest loads and compiles.
        servers.enter_context(serving(metrics, settings.listen))
        from firstcopy.kafka.service import Service

        checker = None
        if settings.check_listen:
            from firstcopy.web.http.check import serving as serving_checks
            from firstcopy.web.http.checker import Checker

            checker = Checker(settings)
            servers.enter_context(serving_checks(checker, settings, metrics))
        tune_interpreter(settings.memory)
        Service(settings, stopping, metrics, checker=checker).run()


@click.command("review", cls=Command, epilog=OTHER_SETTINGS)
@click.argument("files", nargs=-1, metavar="[INPUT]...")
@settings_options(ReviewSettings, shown=SHOWN_FOR_REVIEW)
def review_command(files: tuple[str, ...], settings: ReviewSettings) -> None:
    """Search, release and take down events in a browser.

    \b
        export FIRSTCOPY_REVIEW_TOKEN=$(openssl rand -hex 24)
        firstcopy review --bootstrap-servers localhost:9092 --input news
        firstcopy review news.jsonl --clean clean.jsonl --duplicates duplicates.jsonl

    Open http://127.0.0.1:9466/ and log in with the token. It serves until SIGTERM or Ctrl-C.
    """
    from firstcopy.observe.logs import configure_logs

    configure_logs(settings.log_format, settings.log_level)
    stopping = stop_on_signal()
    from firstcopy.web.review.server import serving

    with serving(settings, files) as server:
        server.wait(stopping)


# Not derived from the settings: variables meant for a real service must not steer the demo.
@click.command("demo", cls=Command)
@click.option(
    "--bootstrap-servers",
    metavar="HOST:PORT",
    help="Use a real cluster. Topics named firstcopy-demo-* are created there, and deleted again.",
)
@click.option(
    "--kafka-config",
    type=click.Path(path_type=Path),
    help="A file of librdkafka settings for that cluster, as for `firstcopy run`.",
)
@click.option(
    "--review", is_flag=True, help="Then serve the review pages on the feed, until Ctrl-C."
)
def demo_command(bootstrap_servers: str | None, kafka_config: Path | None, review: bool) -> None:
    """Watch the service work on a sample feed.

    \b
        firstcopy demo
        firstcopy demo --review

    It needs no broker, since it starts a small cluster inside this process.
    """
    if kafka_config and bootstrap_servers is None:
        raise SettingsError("--kafka-config is for a real cluster. Set --bootstrap-servers too.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that both tidy up
    with TemporaryDirectory(prefix="firstcopy-demo-") as directory:
        from firstcopy.demo.show import show

        connection = {"bootstrap_servers": bootstrap_servers, "kafka_config": kafka_config}
        show(Path(directory), None if bootstrap_servers is None else connection, review)
