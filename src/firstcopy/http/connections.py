"""Keeps slow and idle clients from using up the server, or the stream's file descriptors."""

import asyncio
import socket
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 128  # in each pool
STRANGER_SECONDS = 10.0  # to show the token
CLIENT_SECONDS = 75.0  # from one request to the next; longer than the usual proxies wait
PARTING_SECONDS = 1.0  # to finish a request when the service stops


class Pool:
    """Connections that each have a deadline. When it is full, the oldest makes room."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadlines: dict[asyncio.Transport, asyncio.TimerHandle] = {}

    def add(self, transport: asyncio.Transport) -> None:
        self.discard(transport)
        if len(self._deadlines) >= MOST_CONNECTIONS:
            self._drop(next(iter(self._deadlines)))
        loop = asyncio.get_running_loop()
        self._deadlines[transport] = loop.call_later(self._seconds, self._drop, transport)

    def discard(self, transport: asyncio.Transport) -> None:
        if deadline := self._deadlines.pop(transport, None):
            deadline.cancel()

    def _drop(self, transport: asyncio.Transport) -> None:
        self.discard(transport)
        transport.abort()  # `close` would wait for a client that does not read


def pooled_protocol() -> type[H11Protocol]:
    """HTTP on two pools, so that strangers can only crowd out other strangers.

    The application calls `scope["state"]["admit"]()` when a request has the right token.
    """
    strangers, clients = Pool(STRANGER_SECONDS), Pool(CLIENT_SECONDS)

    class PooledProtocol(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            # Otherwise a response's body waits 40 ms for its head to be acknowledged.
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.app_state = {"admit": self._admit}
            strangers.add(transport)

        def connection_lost(self, exc: Exception | None) -> None:
            strangers.discard(self.transport)
            clients.discard(self.transport)
            super().connection_lost(exc)

        def shutdown(self) -> None:
            super().shutdown()
            self.loop.call_later(PARTING_SECONDS, self.transport.abort)

        def _admit(self) -> None:
            if not self.transport.is_closing():
                strangers.discard(self.transport)
                clients.add(self.transport)

    return PooledProtocol
