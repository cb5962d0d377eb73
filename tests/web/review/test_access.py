"""The token, sessions, other sites, and what a wrong request is told."""

import logging
import time
from contextlib import chdir

import pytest

from firstcopy.web.review.site import access
from tests.lineage.helpers import Files, copy, firstcopy, story
from tests.web.review.server import BEARER, TOKEN, InProcess

SAME_ORIGIN = {"Sec-Fetch-Site": "same-origin"}
GUARDED = [
    *("/", "/set-aside", "/in-doubt", "/kept", "/dead-letters", "/actions", "/answer?job=1"),
    *("/suggestions", "/v1/answers", "/release?source=in.jsonl:2"),
    *(f"/{page}?source=in.jsonl:2" for page in ("event", "story", "take-down")),
    *(f"/v1/{path}" for path in ("events", "events/copy-1", "stories/story-1", "actions")),
    "/v1/openapi.yaml",
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("access")
    with chdir(directory), InProcess(*Files([story(1), copy(1)]).arguments) as server:
        yield server.wait_until_ready()


def log_in(server, token=TOKEN, **form):
    return server.request("/login", {"token": token, **form}, SAME_ORIGIN)


def session(server):
    return {"Cookie": log_in(server).headers["set-cookie"].partition(";")[0]}


@pytest.mark.parametrize("path", GUARDED)
def test_nothing_is_told_without_the_token(server, path):
    name = session(server)["Cookie"].partition("=")[0]
    for headers in ({}, {"Authorization": f"Bearer {TOKEN}x"}, {"Cookie": f"{name}={TOKEN}"}):
        answer = server.request(path, headers=headers)
        assert (answer.status, answer.headers["www-authenticate"]) == (401, "Bearer")
        assert story(1)["text"][:20] not in answer.text
        assert "Set aside" not in answer.text
    for headers in (BEARER, session(server)):
        answer = server.request(path, headers=headers)
        assert answer.status in (200, 303) or path.startswith("/answer")
        assert answer.headers["content-security-policy"].startswith("default-src 'none'")
        assert answer.headers["cache-control"] == "no-store"


def test_health_needs_no_token(server):
    assert [server.request(path, headers={}).status for path in ("/healthz", "/readyz")] == [
        200
    ] * 2


def test_a_login_gives_a_cookie_that_is_not_the_token(server, caplog):
    caplog.set_level(logging.DEBUG)
    wrong, right = log_in(server, f"{TOKEN}é"), log_in(server, f" {TOKEN}\n")
    assert (wrong.status, wrong.headers["set-cookie"]) == (401, None)
    assert "That is not the token" in wrong.text
    cookie = right.headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, "Secure" in cookie) == (
        True,
        True,
        False,
    )
    assert TOKEN not in f"{wrong.text}{right.headers}{caplog.text}"
    behind_tls = SAME_ORIGIN | {"Origin": "https://review.example"}
    assert "Secure" in server.request("/login", {"token": TOKEN}, behind_tls).headers["set-cookie"]


@pytest.mark.parametrize(
    ("wanted", "location"),
    [
        ("event?source=a%3A1", "./event?source=a%3A1"),
        *((other, "./") for other in ("//other.example", "https://other.example", "a?\r\nb: c")),
    ],
)
def test_a_login_leads_only_to_our_pages(server, wanted, location):
    assert log_in(server, next=wanted).headers["location"] == location


def test_a_session_ends_at_logout_or_with_time(server, monkeypatch):
    left, kept = session(server), session(server)
    server.request("/logout", {}, left | SAME_ORIGIN)
    assert [server.request("/kept", headers=each).status for each in (left, kept)] == [401, 200]
    later = time.time() + access.SESSION_SECONDS
    monkeypatch.setattr(access, "time", type("Clock", (), {"time": lambda: later}))
    assert server.request("/kept", headers=kept).status == 401


@pytest.mark.parametrize(
    "origin",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_site_can_do_nothing(server, origin):
    form = {"action": "release", "source": "in.jsonl:2", "token": TOKEN}
    cookie = session(server)
    for path in ("/act", "/mark", "/login", "/logout"):
        for credentials in (cookie, BEARER):
            assert server.request(path, form, credentials | origin).status == 403
    assert server.request("/act", form, cookie).status == 403
    assert server.request("/act?action=release&source=in.jsonl:2", headers=cookie).status == 405
    assert server.json("/v1/actions")["actions"] == []


def test_our_own_origin_is_known_over_plain_http_and_behind_a_proxy(server):
    proxied = {"Origin": "http://review.example", "X-Forwarded-Host": "review.example"}
    for headers in ({"Origin": f"http://{server.address}"}, proxied):
        assert server.request("/login", {"token": TOKEN}, headers).status == 303


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("limit=0", "limit must be"),
        ("limit=%C2%B2", "limit must be"),
        (f"after={2**64}", "after must be"),
        ("from=yesterday", "from must be like"),
        ("similarity=0.5", "similarity must be one of"),
        ("list=all", "list must be one of"),
        (f"q={'a' * 501}", "up to 500 characters"),
    ],
)
def test_a_wrong_query_is_told_why(server, query, cause):
    assert cause in server.json(f"/v1/events?{query}", 400)["error"]


@pytest.mark.parametrize(
    ("form", "status", "cause"),
    [
        ({"action": "release"}, 400, "Nothing was selected"),
        ({"action": "delete", "source": "in.jsonl:2"}, 400, "Action must be"),
        ({"action": "release", "source": list(range(201))}, 400, "Up to 200"),
    ],
)
def test_a_wrong_form_is_told_why(server, form, status, cause):
    answer = server.request("/act", form)
    assert (answer.status, cause in answer.text) == (status, True)


@pytest.mark.parametrize(
    ("arguments", "token", "cause"),
    [
        ([], "", "Set FIRSTCOPY_REVIEW_TOKEN"),
        ([], "hunter2", "16 or more"),
        (["--user-header", "Authorization"], TOKEN, "holds a secret"),
        ([], TOKEN, "no input is named"),
        (["--input", "news"], TOKEN, "no Kafka broker is named"),
        (["gone.jsonl", "--clean", "a", "--duplicates", "b"], TOKEN, "gone.jsonl"),
    ],
)
def test_it_does_not_start_with_wrong_settings(arguments, token, cause, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("firstcopy.observe.logs.configure_logs", lambda *_: None)
    result = firstcopy("review", *arguments, env={"FIRSTCOPY_REVIEW_TOKEN": token})
    assert (result.exit_code, cause in result.output) == (1, True), result.output
    assert not token or token not in result.output
