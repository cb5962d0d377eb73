"""Keeps slow and idle clients from using up a server, or the stream's file descriptors."""

import asyncio
import socket
from contextlib import suppress
from typing import Any

from starlette.requests import Request

MOST_CONNECTIONS = 128  # in each pool
STRANGER_SECONDS = 10.0
CLIENT_SECONDS = 75.0  # from one request to the next; longer than the usual proxies wait

Ends = tuple[tuple[str, int], tuple[str, int]]  # the client's address, and ours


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
    """Puts what it accepts in two pools, so that strangers can only crowd out other strangers.

    No option of the server times a request's head, or lets a probe past idle connections.
    """

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(fileno=listening.detach())
        self._strangers, self._clients = (
            ConnectionPool(STRANGER_SECONDS),
            ConnectionPool(CLIENT_SECONDS),
        )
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
        self._strangers.add((address[:2], connection.getsockname()[:2]), connection)
        return connection, address

    def admit(self, request: Request) -> None:
        """Call it for each request that has the right token."""
        ends = request.scope["client"], request.scope["server"]
        if connection := self._strangers.take(ends) or self._clients.take(ends):
            self._clients.add(ends, connection)

    def drop_all(self) -> None:
        self._strangers.drop_all()
        self._clients.drop_all()
