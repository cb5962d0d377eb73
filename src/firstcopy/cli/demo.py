"""`firstcopy demo`."""

import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from firstcopy.errors import SettingsError


# Not derived from the settings: variables meant for a real service must not steer the demo.
@click.command("demo")
@click.option(
    "--bootstrap-servers",
    metavar="HOST:PORT",
    help="A real cluster, on which it makes topics named firstcopy-demo-* and deletes them again.",
)
@click.option(
    "--kafka-config",
    type=click.Path(path_type=Path),
    help="A file of librdkafka settings for that cluster, as for `firstcopy run`.",
)
@click.option(
    "--review", is_flag=True, help="Then serve the review pages on the feed, until Ctrl-C."
)
def command(bootstrap_servers: str | None, kafka_config: Path | None, review: bool) -> None:
    """Watch the service work on a sample feed.

    It needs no broker, since it starts a small cluster inside this process.
    """
    if kafka_config and bootstrap_servers is None:
        raise SettingsError("--kafka-config is for a real cluster. Set --bootstrap-servers too.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that both tidy up
    with TemporaryDirectory(prefix="firstcopy-demo-") as directory:
        from firstcopy.demo.show import show

        connection = {"bootstrap_servers": bootstrap_servers, "kafka_config": kafka_config}
        show(Path(directory), None if bootstrap_servers is None else connection, review)
