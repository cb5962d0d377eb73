"""`firstcopy run`: the service."""

import logging
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from threading import Event

import click

from firstcopy.cli.interpreter import tune_interpreter
from firstcopy.cli.options import settings_options
from firstcopy.errors import FirstcopyError
from firstcopy.settings.service import ServiceSettings

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


@click.command("run")
@settings_options(ServiceSettings)
def command(settings: ServiceSettings) -> None:
    """Remove near-duplicates from Kafka topics, exactly once.

    Start the same command again, with another --state-dir and --listen, for a standby.
    SIGTERM or Ctrl-C finishes the batch in hand and exits with 0.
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
