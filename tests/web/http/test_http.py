import socket
from contextlib import ExitStack, suppress

import pytest
import yaml

from firstcopy.errors import SettingsError
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings
from firstcopy.web.http import check
from firstcopy.web.http import server as http_server
from firstcopy.web.http.check import serving
from tests.support.processes import wait_for
from tests.web.http.replica import DESCRIPTION, STORIES, TOKEN, encoded

WIRE = STORIES["ferry-wire"]
HEAD = f"POST /v1/check HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n".encode()


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(replica, sent=b""):
            peer = stack.enter_context(socket.create_connection(("127.0.0.1", replica.port), 60))
            peer.sendall(sent)
            return peer

        yield connect


def is_closed(peer):
    peer.setblocking(False)
    try:
        return peer.recv(1) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def test_is_off_by_default_and_never_open():
    assert build_settings(ServiceSettings, {"input": "news"}).check_listen is None
    with pytest.raises(SettingsError, match="FIRSTCOPY_CHECK_TOKEN"):
        build_settings(ServiceSettings, {"input": "news", "check_listen": "127.0.0.1:9465"})


@pytest.mark.parametrize("token", ["hunter2", "hunter2 with spaces in it", "hunter2" + "é" * 20])
def test_an_unusable_token_is_refused_and_not_repeated(token):
    with pytest.raises(SettingsError, match="16 or more") as refusal:
        build_settings(ServiceSettings, {"input": "news", "check_token": token})
    assert "hunter2" not in str(refusal.value)


def test_a_token_from_a_file_loses_its_newline_and_is_never_shown():
    settings = build_settings(ServiceSettings, {"input": "news", "check_token": TOKEN + "\n"})
    assert settings.check_token.get_secret_value() == TOKEN
    assert TOKEN not in f"{settings!r} {settings.model_dump_json()}"


def test_needs_the_token(replica):
    assert replica.check(WIRE, headers={})[0] == 401
    assert replica.client.response.headers["WWW-Authenticate"] == "Bearer"
    for wrong in [
        "Bearer",
        f"Bearer {TOKEN[:-1]}",
        f"Bearer {TOKEN}x",
        f"Basic {TOKEN}",
        "Bearer é",
    ]:
        assert replica.check(WIRE, headers={"Authorization": wrong})[0] == 401
    assert replica.check(WIRE, headers={"Authorization": f"bearer  {TOKEN}"})[0] == 200


def test_names_what_is_wrong_with_a_request(replica):
    for event, query, status, words in [
        (WIRE, "k=0", 400, "from 1 to 100"),
        (WIRE, "k=many", 400, "from 1 to 100"),
        (WIRE, "k=" + "9" * 5000, 400, "from 1 to 100"),
        (WIRE, "limit=3", 400, "unknown parameter limit"),
        (b"", "", 422, "empty"),
        (b'{"text": "cut', "", 422, "not valid JSON"),
        (b"[" * 100_000, "", 422, "nested"),
        ({"html": WIRE["text"]}, "", 422, "looked for text, body, content; they have html"),
    ]:
        answered, refusal = replica.check(event, query)
        assert answered == status
        assert words in refusal["error"]
    compressed = {"Authorization": f"Bearer {TOKEN}", "Content-Encoding": "gzip"}
    assert replica.check(b"\x1f\x8b", headers=compressed)[0] == 415


def test_limits_the_size_however_it_is_sent(start, connect):
    body = encoded(WIRE)
    replica = start(check_max_size=len(body))
    assert replica.check(body + b" ")[0] == 413
    assert replica.check(iter([body, b" "]))[0] == 413
    assert replica.check(body + b" " * 2**22)[0] == 413
    assert replica.check(iter([body[:99], body[99:]]))[0] == 200
    unsent = connect(replica, HEAD + b"Content-Length: 999999999999\r\n\r\n")
    assert unsent.recv(12) == b"HTTP/1.1 413"


def test_serves_its_description_and_points_to_it(replica):
    def ask(method, path):
        replica.client.connection.request(method, path)
        response = replica.client.connection.getresponse()
        return response.status, yaml.safe_load(response)

    assert ask("GET", "/v1/openapi.yaml") == (200, DESCRIPTION)
    assert ask("GET", "/v1/check")[0] == 405
    assert ask("GET", "/") == (404, {"error": "try POST /v1/check or GET /v1/openapi.yaml."})


def test_a_failure_is_logged_and_the_server_goes_on(replica, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(replica.engine, "preview", lambda *_: 1 / 0)
        assert replica.check(WIRE)[0] == 500
    assert "ZeroDivisionError" in caplog.text
    assert replica.check(WIRE)[0] == 200


def test_gives_up_on_a_check_that_cannot_have_its_turn(replica, monkeypatch):
    with monkeypatch.context() as patch, replica.engine.store.lock:
        patch.setattr(check, "TIMEOUT_SECONDS", 0.1)
        status, refusal = replica.check(WIRE)
    assert (status, "busy" in refusal["error"]) == (503, True)
    assert replica.check(WIRE)[0] == 200


def test_strangers_crowd_out_only_each_other(start, connect, monkeypatch):
    monkeypatch.setattr(http_server, "MOST_CONNECTIONS", 8)
    monkeypatch.setattr(http_server, "ANONYMOUS_SECONDS", 600)
    replica = start()
    assert replica.check(WIRE)[0] == 200
    kept_alive = replica.client.connection.sock
    strangers = [connect(replica, b"POST /v1/che" * (number % 2)) for number in range(12)]
    wait_for(lambda: sum(map(is_closed, strangers)) == 4, "the oldest to be dropped")
    assert replica.new_client().check(WIRE)[0] == 200
    assert replica.check(WIRE)[0] == 200
    assert replica.client.connection.sock is kept_alive


def test_clients_that_stall_in_mid_body_hold_nobody_up(start, connect, monkeypatch):
    monkeypatch.setattr(http_server, "MOST_CONNECTIONS", 4)
    replica, stalled = start(), []
    for _ in range(6):
        stalled.append(
            connect(replica, HEAD + b"Expect: 100-continue\r\nContent-Length: 9\r\n\r\n")
        )
        assert stalled[-1].recv(99).startswith(b"HTTP/1.1 100")
    assert replica.check(WIRE)[0] == 200
    wait_for(lambda: sum(map(is_closed, stalled)) == 3, "the oldest to be dropped")


@pytest.mark.parametrize(
    ("limit", "start_of_request"),
    [
        ("ANONYMOUS_SECONDS", HEAD + b"X: "),
        ("CLIENT_SECONDS", HEAD + b"Content-Length: 9999\r\n\r\n"),
    ],
    ids=["head", "body"],
)
def test_a_trickle_does_not_put_off_the_deadline(
    start, connect, monkeypatch, limit, start_of_request
):
    monkeypatch.setattr(http_server, "ANONYMOUS_SECONDS", 600)
    monkeypatch.setattr(http_server, limit, 0.5)
    peer = connect(start(), start_of_request)

    def dropped():
        with suppress(ConnectionError):
            peer.send(b" ")
        return is_closed(peer)

    wait_for(dropped, "the connection to be dropped", 30)


def test_a_stalled_client_does_not_keep_the_service_from_stopping(start, connect, monkeypatch):
    monkeypatch.setattr(http_server, "CLIENT_SECONDS", 600)
    replica = start()
    peer = connect(replica, HEAD + b"Expect: 100-continue\r\nContent-Length: 9\r\n\r\n")
    assert peer.recv(99).startswith(b"HTTP/1.1 100")
    replica.close()
    assert is_closed(peer)


def test_a_port_in_use_is_named(replica):
    taken = replica.settings.model_copy(update={"check_listen": f"127.0.0.1:{replica.port}"})
    with pytest.raises(SettingsError, match="--check-listen"), serving(replica.checker, taken):
        pass
