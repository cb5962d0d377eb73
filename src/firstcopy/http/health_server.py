"""Serves /metrics, /healthz and /readyz."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any

from prometheus_client.exposition import choose_encoder

from firstcopy.errors import SettingsError
from firstcopy.observe.metrics import Metrics


@contextmanager
def serving(metrics: Metrics, host: str, port: int) -> Iterator[int]:
    """Answer on a thread until the block ends. Yields the port, for those who gave 0."""
    try:
        server = _Server(metrics, host, port)
    except OSError as error:
        raise SettingsError(
            f"cannot listen on {host}:{port}: {error.strerror}. Set --listen to another address."
        ) from error
    with server:
        Thread(target=server.serve_forever, args=(0.1,), name="observe", daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, metrics: Metrics, host: str, port: int) -> None:
        self.metrics = metrics
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A probe that hangs up early is no news.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        metrics = self.server.metrics
        match self.path.partition("?")[0]:
            case "/metrics":
                encode, content_type = choose_encoder(self.headers.get("Accept", ""))
                self._answer(HTTPStatus.OK, encode(metrics.collector), content_type)
            case "/healthz":
                # Says nothing of the broker or a restore: a restart would help neither.
                self._answer(HTTPStatus.OK, b"ok\n")
            case "/readyz":
                status = HTTPStatus.OK if metrics.ready else HTTPStatus.SERVICE_UNAVAILABLE
                self._answer(status, f"{metrics.role}\n".encode())
            case _:
                self._answer(HTTPStatus.NOT_FOUND, b"try /metrics, /healthz or /readyz\n")

    do_HEAD = do_GET

    def _answer(
        self, status: HTTPStatus, body: bytes, content_type: str = "text/plain; charset=utf-8"
    ) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Probes and scrapes would drown the log."""
