"""Reads a run's input and outputs back, once or as they grow, from files or from topics."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from firstcopy.kafka.clients import connected
from firstcopy.kafka.cluster import Cluster
from firstcopy.lineage.reader.base import RunReader
from firstcopy.lineage.scratch import scratch_errors_explained
from firstcopy.settings.tools import ToolSettings


@contextmanager
def open_run(
    settings: ToolSettings, files: Sequence[str], cluster: type[Cluster] = Cluster
) -> Iterator[RunReader]:
    """On the files if any are named, and otherwise on topics."""
    with ExitStack() as stack:
        stack.enter_context(scratch_errors_explained())
        if files:
            from firstcopy.lineage.reader.files import FileRunReader

            yield stack.enter_context(closing(FileRunReader(settings, files)))
        else:
            from firstcopy.lineage.reader.topics import TopicRunReader

            clients = stack.enter_context(connected(settings.on_topics()))
            yield stack.enter_context(closing(TopicRunReader(settings, clients, cluster(clients))))
