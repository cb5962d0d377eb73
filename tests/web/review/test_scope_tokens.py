"""To the token of one scope, every route answers as if no other scope existed."""

import logging
import re
from contextlib import chdir
from urllib.parse import quote, urlencode

import pytest
from starlette.routing import Route

from firstcopy.actions.records import Lift
from firstcopy.web.review.index.connections import VIEWS
from firstcopy.web.review.index.database import TABLES
from firstcopy.web.review.index.rows import CATEGORIES
from firstcopy.web.review.site import access
from tests.lineage.helpers import Files, copy, reworded, story
from tests.support.processes import wait_for
from tests.web.review.index import Index, arrival
from tests.web.review.server import TOKEN, InProcess

SETTINGS = ("--scope", "site", "--origin", "feed", "--time", "at", "--lineage", "lineage.jsonl")
SAME_ORIGIN = {"Sec-Fetch-Site": "same-origin"}
# What differs between any two runs: times, random names, and the cursors of pages.
VARYING = re.compile(
    r'\d{4}-\d\d-\d\dT[\d:.]+Z|\d+ \w+ \d{4}, [\d:]+ UTC|"[0-9a-f]{16}"|job=\w+'
    r'|after=\w+|"next":"\w+"|(<span>)?asked for on.*'
)


def feed(site, own):
    """Its first four events are those of every other site, ids and all."""
    shared = [story(1), copy(1), story(1, "freed"), reworded(1, "doubt", "never")]
    private = [story(own), copy(own), story(own + 1), copy(own + 1)]
    # Within one second, the order of a list depends on when the outputs were last read.
    return [
        event
        | {"site": site, "at": f"2026-03-01T00:00:0{second}Z", "feed": f"{site}-{event['id']}"}
        for second, event in enumerate(shared + private)
    ]


NORTH = feed("north", 10)
SOUTH = [*feed("south", 20), story(30, site="south"), story(31), b'{"site": "south", "text": "cut']
SOUTH += [story(32, site="south", at="no date")]
EVENTS = NORTH + SOUTH
SOURCES = [f"in.jsonl:{line}" for line in range(1, len(EVENTS) + 1)]
NOT_NORTH = SOURCES[len(NORTH) :]


def act_as_editors_do(client, sources):
    client.act("release", sources[2])
    client.act("block", sources[6])
    assert client.request("/mark", {"source": sources[3], "label": "copy"}).status == 303
    wait_for(lambda: client.request("/v1/answers").text.count("\n") == 2, "the answers", 30)
    results = lambda: [each["result"] for each in client.json("/v1/actions")["actions"]]  # noqa: E731
    wait_for(lambda: results() == ["blocked", "released"], "the record of actions", 30)


def questions(routes, south):
    """For each route that the application has, all that a page or a form can name."""
    ids = {event["id"] for event in EVENTS if isinstance(event, dict)}
    words = [story(seed)["text"].split()[5] for seed in (1, 10, 20, 30, 31)]
    queries = [
        *({"source": source, "of": source, "story": 1} for source in SOURCES[::2]),
        *({"source": source} for source in SOURCES),
        *({"q": each} for each in (*words, "story-20", "cut", NOT_NORTH[0])),
        *({"list": category} for category in CATEGORIES),
        *({"scope": scope} for scope in ("north", "south", "west")),
        *({"origin": "south-copy-1"}, {"source": SOURCES}, {"limit": 1}, {"blocks": 1}),
        *({"job": south["job"]}, {"after": south["request"]}, {}),
    ]
    forms = [
        {"action": action, "source": sources, "label": "none", "scope": "south"}
        for action in ("release", "block", "lift")
        for sources in (*NOT_NORTH, south["block"], [SOURCES[1], NOT_NORTH[1]])
    ]
    for route in routes:
        assert isinstance(route, Route), "a mounted application needs a test of its own"
        if "POST" in route.methods:
            yield from ((route.path, form) for form in forms)
        elif "{" in route.path:
            for name in (*sorted(ids), *SOURCES):
                path = re.sub("{.*}", quote(name), route.path)
                yield from ((path + query, None) for query in ("", "?scope=south", "?live=true"))
        else:
            yield from ((f"{route.path}?{urlencode(query, True)}", None) for query in queries)


def answers(server, client, south):
    found = {}
    for path, form in questions(server.server.application.routes, south):
        status, headers, text = client.request(path, form)
        found[path, str(form)] = status, VARYING.sub("", f"{headers['location']} {text}")
    return found


def test_every_route_answers_the_same_with_and_without_another_scope(tmp_path_factory):
    with (
        chdir(tmp_path_factory.mktemp("both")),
        InProcess(*Files(EVENTS, *SETTINGS).arguments) as server,
    ):
        north, other = map(server.wait_until_ready().of_scope, ("north", "south"))
        act_as_editors_do(north, SOURCES)
        act_as_editors_do(other, NOT_NORTH)
        job = other.request("/act", {"action": "lift", "source": NOT_NORTH[0]})
        wait_for(
            lambda: "refresh" not in other.request(job.headers["location"][1:]).text,
            "the answer",
            30,
        )
        south = {
            "job": job.headers["location"].partition("=")[2],
            "request": other.json("/v1/actions", limit=1)["next"],
            "block": dict(other.form(f"/event?source={NOT_NORTH[6]}", "lift"))["source"],
        }

        def state():
            return [other.request(f"/v1/{part}").text for part in ("events", "actions", "answers")]

        before, beside_another = state(), answers(server, north, south)
        north.act("release", SOURCES[5])  # any job before it has been done
        assert state() == before
        assert len(server.ids()) == len(EVENTS)
        assert (len(other.ids(list="dead-letters")), len(server.ids(list="dead-letters"))) == (1, 2)

    with (
        chdir(tmp_path_factory.mktemp("alone")),
        InProcess(*Files(NORTH, *SETTINGS).arguments) as server,
    ):
        north = server.wait_until_ready().of_scope("north")
        act_as_editors_do(north, SOURCES)
        alone = answers(server, north, south)
        assert north.events() == server.events()
        assert north.counts() == server.counts()

    for question, answer in alone.items():
        assert beside_another[question] == answer, question
    assert {status for status, _ in alone.values()} == {200, 303, 400, 401, 403, 404}


def test_each_table_has_a_view_or_is_known_to_need_none():
    viewed = set(re.findall(r"VIEW (\w+)", VIEWS))
    assert TABLES.keys() - viewed == {"facts", "positions", "contents", "parts"}


def test_a_delete_without_a_scope_still_ends_an_event(tmp_path):
    with Index(tmp_path / "review.sqlite") as index:
        delete = arrival(1, id="e0", scope=None, reason="tombstone")
        index.add(arrival(0, "ferries", scope="north"), delete)
        with index.snapshot("north") as reader:
            row = reader.at("news:0:0")
            assert (reader.standing(row), reader.versions(row)) == ("deleted", [row])


def test_a_lift_is_seen_after_its_event_has_left_the_window(tmp_path):
    with Index(tmp_path / "review.sqlite") as index:
        index.takedowns.add([Lift(id="first", source="news:0:0", digest="digest")])
        index.take_down(0, "north")
        index.takedowns.add([Lift(id="second", source="news:0:0", digest="digest")])
        index.writer.commit({})
        for scope, seen in (("north", ["second", "first"]), ("south", [])):
            with index.snapshot(scope) as reader:
                assert [each.request for each in reader.actions(None, 10)[0]] == seen


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Files([story(1, site="north"), story(2, site="süd, 2")], "--scope", "site")


def test_a_token_outlasts_a_restart_and_ends_with_its_version(run, review, caplog):
    caplog.set_level(logging.DEBUG)
    first = review(run)
    north, south = first.of_scope(" north "), first.of_scope("süd, 2")
    assert (north.ids(), south.ids()) == (["story-1"], ["story-2"])
    first.close()

    server = review(run, "--token-version", "north=2")
    mixed = f"{south.token.partition('.')[0]}.{server.of_scope('north').token.partition('.')[2]}"
    for token, status in ((south.token, 200), (north.token, 401), (mixed, 401), ("é.", 401)):
        assert server.request("/kept", None, {"Authorization": f"Bearer {token}"}).status == status
    assert server.of_scope("north").ids() == ["story-1"]
    assert not any(token in caplog.text for token in (TOKEN, north.token, south.token))


def test_a_session_has_its_token_s_scope_and_cannot_end_another_s(run, review, monkeypatch):
    monkeypatch.setattr(access, "MOST_SESSIONS", 3)
    server = review(run)

    def log_in(scope):
        answer = server.request("/login", {"token": server.of_scope(scope).token}, SAME_ORIGIN)
        return {"Cookie": answer.headers["set-cookie"].partition(";")[0]}

    north = log_in("north")
    for _ in range(5):
        log_in("süd, 2")
    assert (
        re.findall(r"story-\d", server.request("/v1/events", None, north).text) == ["story-1"] * 2
    )


@pytest.mark.parametrize(
    ("settings", "form", "cause"),
    [
        ((), {"scope": "north"}, "--scope is not set"),
        (("--scope", "site"), {}, "name the scope"),
        (("--scope", "site"), {"scope": " "}, "what events have in site"),
    ],
)
def test_there_is_no_token_for_what_is_no_scope(run, review, settings, form, cause):
    answer = review(Files([story(1, site="north")], *settings)).request("/v1/tokens", form)
    assert (answer.status, cause in answer.text) == (400, True)
