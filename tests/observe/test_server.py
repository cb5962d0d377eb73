import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from threading import Event

import pytest
from prometheus_client.parser import text_string_to_metric_families

from firstcopy.errors import SettingsError
from firstcopy.web.http import server as http_server
from firstcopy.web.http.health import serving


@pytest.fixture
def port(metrics):
    with serving(metrics, "127.0.0.1:0") as port:
        yield port


def get(port, path):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


@pytest.mark.parametrize(
    ("role", "status"),
    [("starting", 503), ("restoring", 503), ("standby", 200), ("owner", 200), ("stalled", 503)],
)
def test_a_replica_is_always_live_and_ready_when_warm(metrics, port, role, status):
    metrics.become(role)
    assert get(port, "/healthz") == (200, "ok\n")
    assert get(port, "/readyz") == (status, f"{role}\n")


def test_metrics_are_served(port):
    status, page = get(port, "/metrics?from=test")
    names = {family.name for family in text_string_to_metric_families(page)}
    assert status == 200
    assert {"firstcopy_events", "firstcopy_similarity_ratio"} <= names


def test_an_unknown_path_is_not_echoed(port):
    assert get(port, "/<script>") == (404, "try /metrics, /healthz or /readyz\n")


def test_a_silent_client_does_not_hold_up_a_probe(port):
    with socket.create_connection(("127.0.0.1", port)), socket.socket() as probe:
        probe.settimeout(8)  # less than the server's patience with the silent one
        probe.connect(("127.0.0.1", port))
        probe.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        assert probe.recv(12) == b"HTTP/1.1 200"


def test_a_port_in_use_names_the_setting(metrics, port):
    with (
        pytest.raises(SettingsError, match=rf"127.0.0.1:{port}: Address already in use.*--listen"),
        serving(metrics, f"127.0.0.1:{port}"),
    ):
        pass


def test_a_silent_client_is_sent_away(metrics, monkeypatch):
    monkeypatch.setattr(http_server, "ANONYMOUS_SECONDS", 0.2)
    with (
        serving(metrics, "127.0.0.1:0") as port,
        socket.create_connection(("127.0.0.1", port), 60) as silent,
    ):
        assert silent.recv(1) == b""


def test_a_probe_in_the_middle_of_a_burst_is_answered(metrics, port, monkeypatch):
    monkeypatch.setattr(http_server, "MOST_CONNECTIONS", 24)
    held, go_on = Event(), Event()
    hold_the_server = property(lambda _: held.set() or go_on.wait(60))
    monkeypatch.setattr(type(metrics), "ready", hold_the_server)
    with ExitStack() as stack:

        def connect(sent=b""):
            peer = stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
            peer.sendall(sent)
            return peer

        connect(b"GET /readyz HTTP/1.0\r\n\r\n")
        held.wait(60)
        probe = connect(b"GET /healthz HTTP/1.0\r\n\r\n")
        for _ in range(100):
            connect()
        go_on.set()
        assert probe.recv(12) == b"HTTP/1.1 200"


def test_a_scrape_that_hangs_does_not_hold_up_a_probe(metrics, port, monkeypatch):
    held, go_on = Event(), Event()
    monkeypatch.setattr(metrics.collector, "collect", lambda: held.set() or [][: go_on.wait(60)])
    with socket.create_connection(("127.0.0.1", port)) as scraper:
        scraper.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        held.wait(60)
        assert get(port, "/healthz")[0] == 200
        go_on.set()
