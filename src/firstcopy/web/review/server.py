"""Puts the file, the indexer and the pages together."""

import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial

from starlette.applications import Starlette
from starlette.routing import Mount

from firstcopy.kafka.clients import Clients
from firstcopy.kafka.cluster import Cluster
from firstcopy.lineage.reader import open_run
from firstcopy.settings.review import ReviewSettings
from firstcopy.web.http.server import Listener, listen, running
from firstcopy.web.review.index.connections import IndexReaders
from firstcopy.web.review.index.database import claimed
from firstcopy.web.review.indexer import Indexer
from firstcopy.web.review.jobs import Jobs
from firstcopy.web.review.labels import Labels
from firstcopy.web.review.site.application import Site
from firstcopy.web.review.widget import endpoints as widget
from firstcopy.web.review.widget.notices import known

log = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 5.0  # for the indexer, which loses nothing if it is cut off


@dataclass(frozen=True)
class Server:
    port: int
    application: Starlette
    indexer: Indexer
    _following: Future[None]

    def wait(self, stopping: threading.Event) -> None:
        """Raises what ended the indexer, if that comes first."""
        # A signal's handler runs only when the main thread wakes.
        while not stopping.is_set():
            if wait([self._following], timeout=0.1).done:
                self._following.result()


@contextmanager
def serving(
    settings: ReviewSettings, files: Sequence[str] = (), cluster: type[Cluster] = Cluster
) -> Iterator[Server]:
    """Follows and answers, on threads of its own, until the block ends."""
    _check(settings, files)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(settings.listen, "--listen"))
        stack.enter_context(claimed(settings.database))
        readers = stack.enter_context(closing(IndexReaders(settings.database)))
        labels = stack.enter_context(closing(Labels(settings.database)))
        opener = partial(open_run, settings, files, cluster)
        indexer = Indexer(settings, opener, readers, labels)
        jobs = stack.enter_context(closing(Jobs(opener)))
        site = Site(settings, listener, readers, indexer, jobs, labels)
        application = site.application(*_widget(settings, readers, listener))
        following = stack.enter_context(_in_background(indexer))
        stack.enter_context(running(application, listener, keep_alive=True))
        host, port = listener.getsockname()[:2]
        log.info("serving the pages at http://%s:%d/", f"[{host}]" if ":" in host else host, port)
        yield Server(port, application, indexer, following)


def _check(settings: ReviewSettings, files: Sequence[str]) -> None:
    """Kafka may come later, but a wrong setting or a missing file will not mend itself."""
    if files:
        with open_run(settings, files):
            pass
    else:
        Clients(settings.on_topics())


def _widget(settings: ReviewSettings, readers: IndexReaders, listener: Listener) -> list[Mount]:
    """It has tokens and origins of its own, so it stands outside the login."""
    if not settings.allow_origin:
        return []
    find = partial(known, readers)
    return [Mount("/widget", widget.application(settings, settings.token, find, listener))]


@contextmanager
def _in_background(indexer: Indexer) -> Iterator[Future[None]]:
    stopping = threading.Event()
    following: Future[None] = Future()

    def follow() -> None:
        try:
            indexer.run(stopping)
            following.set_result(None)
        except Exception as error:
            following.set_exception(error)

    threading.Thread(target=follow, name="indexer", daemon=True).start()
    try:
        yield following
    finally:
        stopping.set()
        wait([following], SHUTDOWN_SECONDS)
