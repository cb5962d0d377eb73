"""Serves an application on a thread, and keeps slow and idle clients from using it up."""

import asyncio
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request

from firstcopy.errors import SettingsError
from firstcopy.settings.service import parse_address

MOST_CONNECTIONS = 128  # in each pool
ANONYMOUS_SECONDS = 10.0
CLIENT_SECONDS = 75.0  # from one request to the next; longer than the usual proxies wait

Ends = tuple[tuple[str, int], tuple[str, int]]  # the client's address, and ours

SHUTDOWN_SECONDS = 1.0  # to finish a request when the service stops


class ConnectionPool:
    """Connections that each have a deadline. When it is full, the oldest makes room."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._held: dict[Ends, tuple[socket.socket, asyncio.TimerHandle]] = {}

    def add(self, ends: Ends, connection: socket.socket) -> None:
        self.take(ends)
        if len(self._held) >= MOST_CONNECTIONS:
            self._forget_closed()
        if len(self._held) >= MOST_CONNECTIONS:
            self._drop(next(iter(self._held)))
        deadline = asyncio.get_running_loop().call_later(self._seconds, self._drop, ends)
        self._held[ends] = connection, deadline

    def take(self, ends: Ends) -> socket.socket | None:
        """Removes a connection, and gives it if it is still open."""
        if ends not in self._held:
            return None
        connection, deadline = self._held.pop(ends)
        deadline.cancel()
        return connection if connection.fileno() >= 0 else None

    def drop_all(self) -> None:
        for ends in list(self._held):
            self._drop(ends)

    def _forget_closed(self) -> None:
        for ends in [ends for ends, (held, _) in self._held.items() if held.fileno() < 0]:
            self.take(ends)

    def _drop(self, ends: Ends) -> None:
        if connection := self.take(ends):
            with suppress(OSError):  # the client has gone already
                connection.shutdown(socket.SHUT_RDWR)  # the server sees it end, and closes it


class Listener(socket.socket):
    """Keeps two pools, so that clients without the token can only crowd out each other.

    No option of the server times a request's head, or lets a probe past idle connections.
    """

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(fileno=listening.detach())
        self._anonymous = ConnectionPool(ANONYMOUS_SECONDS)
        self._clients = ConnectionPool(CLIENT_SECONDS)
        self._just_accepted = False

    def accept(self) -> tuple[socket.socket, Any]:
        # One for each turn of the event loop, or a burst could push a probe out before it is read.
        if self._just_accepted:
            self._just_accepted = False
            raise BlockingIOError
        connection, address = super().accept()
        self._just_accepted = True
        # Otherwise a response's body waits 40 ms for its head to be acknowledged.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._anonymous.add((address[:2], connection.getsockname()[:2]), connection)
        return connection, address

    def admit(self, request: Request) -> None:
        """Call it for each request that has the right token."""
        ends = request.scope["client"], request.scope["server"]
        if connection := self._anonymous.take(ends) or self._clients.take(ends):
            self._clients.add(ends, connection)

    def drop_all(self) -> None:
        self._anonymous.drop_all()
        self._clients.drop_all()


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
        await asyncio.wait([serving], timeout=SHUTDOWN_SECONDS)
        listener.drop_all()
        await serving

    # Named, since another kind of loop would accept connections without asking the listener.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(serve())
