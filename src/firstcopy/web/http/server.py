"""Serves an application on a thread of its own, beside the stream."""

import asyncio
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.applications import Starlette

from firstcopy.errors import SettingsError
from firstcopy.settings.service import parse_address
from firstcopy.web.http.connections import CLIENT_SECONDS, Listener

PARTING_SECONDS = 1.0  # to finish a request when the service stops


def listen(address: str, flag: str) -> Listener:
    host, port = parse_address(address)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return Listener(socket.create_server((host, port), family=family))
    except OSError as error:
        raise SettingsError(
            f"cannot listen on {address}: {error.strerror}. Set {flag} to another address."
        ) from error


@contextmanager
def running(application: Starlette, listener: Listener, *, keep_alive: bool) -> Iterator[None]:
    """Answers until the block ends."""
    application.router.redirect_slashes = False
    config = uvicorn.Config(
        application,
        http="h11",
        ws="none",
        lifespan="off",
        workers=1,
        timeout_keep_alive=int(CLIENT_SECONDS),
        headers=[] if keep_alive else [("connection", "close")],
        proxy_headers=False,
        server_header=False,
        # Anyone who can reach the port could fill the log with warnings about bad requests.
        log_config=None,
        log_level="error",
        access_log=False,
    )
    stop: Future[None] = Future()
    thread = Thread(target=_run, args=(uvicorn.Server(config), listener, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set_result(None)
        thread.join()


def _run(server: uvicorn.Server, listener: Listener, stop: Future[None]) -> None:
    async def serve() -> None:
        serving = asyncio.create_task(server.serve([listener]))
        await asyncio.wrap_future(stop)
        server.should_exit = True
        await asyncio.wait([serving], timeout=PARTING_SECONDS)
        listener.drop_all()
        await serving

    # Named, since another kind of loop would accept connections without asking the listener.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(serve())
