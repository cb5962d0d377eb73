"""Serves checks on threads of their own, beside the stream."""

import logging
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Thread

import uvicorn

from firstcopy.errors import SettingsError
from firstcopy.http import connections
from firstcopy.http.check_app import Application
from firstcopy.http.checker import Checker
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings, parse_address

logger = logging.getLogger(__name__)


@contextmanager
def serving(
    checker: Checker, settings: ServiceSettings, metrics: Metrics | None = None
) -> Iterator[int]:
    """Answer on --check-listen until the block ends. Yields the port, for those who gave 0."""
    # One worker: however many clients ask, the stream shares its processors with a single thread.
    worker = ThreadPoolExecutor(1, thread_name_prefix="check-worker")
    with _listen(settings.check_listen or "") as listener, worker:
        server = uvicorn.Server(_config(Application(checker, settings, worker, metrics)))
        host, port = listener.getsockname()[:2]
        thread = Thread(target=server.run, args=([listener],), name="check", daemon=True)
        thread.start()
        logger.info("serving /v1/check on %s, port %d", host, port)
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join()


def _listen(address: str) -> socket.socket:
    host, port = parse_address(address)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SettingsError(
            f"cannot listen on {address}: {error.strerror}. Set --check-listen to another address."
        ) from error


def _config(application: Application) -> uvicorn.Config:
    return uvicorn.Config(
        application,
        interface="asgi3",
        loop="asyncio",
        http=connections.pooled_protocol(),
        ws="none",
        lifespan="off",
        workers=1,
        backlog=connections.MOST_CONNECTIONS,
        timeout_keep_alive=int(connections.CLIENT_SECONDS),
        proxy_headers=False,
        server_header=False,
        # Anyone who can reach the port could fill the log with warnings about bad requests.
        log_config=None,
        log_level="error",
        access_log=False,
    )
