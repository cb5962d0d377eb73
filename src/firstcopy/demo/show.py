"""The demo from start to end. Each step says what it is doing before it takes its time."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.console import Console

from firstcopy.demo import FEED


def show(directory: Path, connection: Mapping[str, object] | None, review: bool) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    count = len(FEED.read_bytes().splitlines())
    console.print("firstcopy demo", style="bold")
    console.print(
        f"{count} invented events go through the service: a press release, five edited copies, "
        "its teaser and two rewrites, look-alikes, and other news in several languages.\n"
    )
    with ExitStack() as stack:
        with _step(console, "Making a topic" if connection else "Starting Kafka in this process"):
            from firstcopy.demo.cluster import in_process, on_real_cluster

            cluster = stack.enter_context(
                on_real_cluster(directory, connection) if connection else in_process(directory)
            )
        with _step(console, "Compiling (about a minute, the first time only)"):
            from firstcopy.demo.account import account, next_steps
            from firstcopy.demo.run import running_on_feed
            from firstcopy.matching.warm_up import warm_up

            warm_up(cluster.settings, directory / "warm-up")
        with _step(console, "Running the service"):
            records = stack.enter_context(running_on_feed(cluster))
        for part in account(records, cluster.settings):
            console.print(part)
        if review:
            from firstcopy.demo.review import serve_pages

            serve_pages(console, cluster, directory)
            return

    for line in next_steps():
        console.print(line, soft_wrap=True)  # a command must survive being copied


@contextmanager
def _step(console: Console, doing: str) -> Iterator[None]:
    started = time.monotonic()
    if not console.is_interactive:  # where a spinner would show nothing
        console.print(f"{doing} ...")
    with console.status(doing):
        yield
    if console.is_interactive:
        console.print(f"✓ {doing}: {time.monotonic() - started:.1f} s", style="dim")
