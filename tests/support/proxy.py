"""A loopback TCP proxy whose connections can be cut or stalled.

Put it before a broker's listener, and have that listener advertise the proxy's port.
"""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, port, target_port):
        self.address = f"127.0.0.1:{port}"
        self._target = ("127.0.0.1", target_port)
        self._server = socket.create_server(("127.0.0.1", port))
        self._sockets = set()
        self._requests, self._answers = threading.Event(), threading.Event()
        self.resume()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _shut(self._server)
        self._server.close()
        self.cut()
        self.resume()

    def cut(self):
        """Breaks every open connection. New ones are accepted."""
        for connection in self._sockets.copy():
            _shut(connection)

    def stall(self):
        """Holds all bytes back until `resume`, as a network partition does."""
        self._requests.clear()
        self._answers.clear()

    def deafen(self):
        """Holds back only the answers: the broker acts, and its client does not learn of it."""
        self._answers.clear()

    def resume(self):
        self._requests.set()
        self._answers.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._server.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as broker:
            self._sockets |= {client, broker}
            answers = threading.Thread(
                target=_copy, args=[broker, client, self._answers], daemon=True
            )
            answers.start()
            _copy(client, broker, self._requests)
            answers.join()
            self._sockets -= {client, broker}


def _copy(source, sink, flowing):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 18):
            flowing.wait()
            sink.sendall(data)
    _shut(source)
    _shut(sink)


def _shut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
