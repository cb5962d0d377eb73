import threading
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pytest

from firstcopy.kafka.shards import shard_of_scope
from firstcopy.matching.verdict import MATCHES, NOT_OF_THE_SERVICE, Difference
from tests.support.processes import free_port
from tests.web.http.replica import DESCRIPTION, STORIES

RELEASE, WIRE = STORIES["ferry-release"], STORIES["ferry-wire"]
TITLE, TEXT = RELEASE["title"], RELEASE["text"]
OUTSIDE = {"key": b"7", "headers": [("site", b"a")]}


@pytest.mark.parametrize(
    "settings", [{}, {"threshold": 0.9}, {"numbers": "strict"}, {"revisions": "compare"}]
)
def test_each_answer_is_the_verdict_that_follows(start, settings):
    replica = start(**settings)
    edit = RELEASE | {"text": RELEASE["text"] + " Dogs travel free."}
    other_figure = WIRE | {"id": "dearer", "text": WIRE["text"].replace("48", "84")}
    reasons = set()
    for story in [*STORIES.values(), RELEASE, other_figure, edit]:
        status, answer = replica.check(story)
        lineage = replica.publish(story)
        assert status == 200
        assert answer["reason"] == lineage.get("match", lineage.get("reason"))
        assert (answer["outcome"] == "duplicate") == ("match" in lineage)
        assert answer.get("difference") == lineage.get("difference")
        if "match" in lineage or "difference" in lineage:
            assert (answer.get("differs_from") or answer["matches"][0]) == {
                "id": lineage["original_id"],
                "source": lineage["original_source"],
                "time": lineage["original_time"],
                "similarity": lineage["similarity"],
            }
        if "match" not in lineage and answer["reason"] != "revision":
            assert answer["matches"] == []
        reasons.add(answer["reason"])
    assert reasons >= {"new", "exact", "near"}
    assert settings or reasons >= {"revision", "boilerplate"}


def test_an_id_that_is_a_number_is_taken_for_the_topic_s_own(replica):
    replica.publish(STORIES["comet"] | {"id": 17})
    assert replica.check({"id": 17, "text": "All of it is rewritten."})[1]["reason"] == "revision"


def test_names_the_difference_that_would_keep_an_event(replica):
    dearer = RELEASE | {"id": "dearer", "text": RELEASE["text"].replace("48", "84")}
    _, answer = replica.check(dearer)
    assert (answer["outcome"], answer["reason"], answer["matches"]) == ("clean", "differs", [])
    assert (answer["difference"], answer["differs_from"]["id"]) == ("figure", "ferry-release")
    assert replica.check(WIRE)[1].keys() == {"outcome", "reason", "threshold", "matches"}


def test_the_description_has_every_kind_of_difference():
    described = DESCRIPTION["components"]["schemas"]["Answer"]["properties"]["difference"]
    assert set(described["enum"]) == set(get_args(Difference))


def test_the_description_has_every_reason_of_a_duplicate():
    described = DESCRIPTION["components"]["schemas"]["Answer"]["properties"]["reason"]
    assert set(described["enum"]) > set(MATCHES) - set(NOT_OF_THE_SERVICE)


def test_names_the_k_most_similar_best_first(start):
    replica = start(threshold=0.6, shingle="word:1", preset="plain")
    words = [f"w{number}" for number in range(100)]
    for name, missing in [("far", range(30)), ("near", range(30, 56)), ("middle", range(60, 88))]:
        text = " ".join(word for place, word in enumerate(words) if place not in missing)
        assert replica.publish({"id": name, "text": text})["reason"] == "new"

    def matches(query):
        _, answer = replica.check({"text": " ".join(words)}, query)
        return [(match["id"], match["similarity"]) for match in answer["matches"]]

    assert matches("") == [("near", 0.74), ("middle", 0.72), ("far", 0.7)]
    assert matches("k=2") == [("near", 0.74), ("middle", 0.72)]


def test_changes_nothing(replica):
    before = replica.engine.store.digest()
    for story in [STORIES["comet"], STORIES["comet"], RELEASE | {"text": "Withdrawn."}]:
        assert replica.check(story)[1]["outcome"] == "clean"
    assert replica.engine.store.digest() == before


def test_keeps_to_the_window(start):
    replica = start(time="at", window="7d")
    replica.publish(RELEASE | {"at": "2024-03-01"})
    assert replica.check(WIRE | {"at": "2024-03-05"})[1]["reason"] == "near"
    assert replica.check(WIRE | {"at": "2024-03-15"})[1]["reason"] == "new"


@pytest.mark.parametrize(("scope", "parameter"), [("@key", "key"), ("@header.site", "header.site")])
def test_takes_a_scope_from_the_query(start, scope, parameter):
    replica = start(scope=scope)
    replica.publish(RELEASE, key="café".encode(), headers=[("site", "café".encode())])
    assert replica.check(WIRE, f"{parameter}=caf%C3%A9")[1]["reason"] == "near"
    assert replica.check(WIRE, f"{parameter}=other")[1]["reason"] == "new"
    status, refusal = replica.check(WIRE)
    assert status == 422
    assert f"lacks its scope, {scope}" in refusal["error"]


def test_on_a_table_the_key_tells_an_edit_from_a_copy(start):
    replica = start(table=True)
    replica.publish(RELEASE, key=b"1")
    assert replica.check(WIRE, "key=1")[1]["reason"] == "revision"
    assert replica.check(WIRE, "key=2")[1]["reason"] == "near"
    assert replica.check(WIRE)[0] == 400


def test_plain_text_has_no_ids(start):
    replica = start(format="text")
    replica.publish(RELEASE["text"].encode())
    [match] = replica.check(WIRE["text"].encode())[1]["matches"]
    assert (match["id"], match["source"]) == (None, "news:0:0")


def test_names_the_shard_to_ask(start):
    replica = start(scope="site", shards=3, shard=1)
    for site in "abcdefgh":
        status, body = replica.check(WIRE | {"site": site})
        shard = shard_of_scope(site, 3)
        assert (status, body.get("shard")) == ((200, None) if shard == 1 else (421, shard))


def test_shards_that_go_by_partition_need_it(start):
    replica = start(scope="id", shards=2, shard=1, partitioned_by_scope=True)
    statuses = [replica.check(WIRE, query)[0] for query in ("", "partition=3", "partition=4")]
    assert statuses == [400, 200, 421]


def test_answers_only_while_caught_up(replica):
    replica.checker.withdraw()
    status, refusal = replica.check(WIRE)
    assert (status, replica.client.response.headers["Retry-After"]) == (503, "1")
    assert "not caught up" in refusal["error"]
    replica.checker.offer(replica.engine)
    assert replica.check(WIRE)[0] == 200


def test_the_engine_is_not_taken_from_under_a_check(replica, monkeypatch):
    begun, may_end = threading.Event(), threading.Event()
    preview = replica.engine.preview

    def held_preview(*arguments):
        begun.set()
        may_end.wait(60)
        return preview(*arguments)

    monkeypatch.setattr(replica.engine, "preview", held_preview)
    with ThreadPoolExecutor(2) as threads:
        answer = threads.submit(replica.check, WIRE)
        assert begun.wait(60)
        withdrawal = threads.submit(replica.checker.withdraw)
        with pytest.raises(TimeoutError):
            withdrawal.result(0.2)
        may_end.set()
        assert answer.result()[0] == 200


def test_does_not_wait_for_a_registry_that_is_away(start):
    replica = start(format="registry", schema_registry=f"http://127.0.0.1:{free_port()}")
    status, refusal = replica.check(b"\0\0\0\0\1\2a")
    assert status == 503
    assert "Schema Registry" in refusal["error"]


def test_the_example_in_the_description_works(start):
    body = DESCRIPTION["paths"]["/v1/check"]["post"]["requestBody"]["content"]["application/json"]
    answer = {"outcome": "clean", "reason": "new", "threshold": 0.7, "matches": []}
    assert start().check(body["example"]) == (200, answer)


def test_the_key_is_needed_where_it_is_one_part_of_the_id(start):
    replica, story = start(id="feed,@key"), STORIES["ferry-release"] | {"feed": "wire"}
    replica.publish(story, key=b"7")
    assert replica.check(story)[0] == 400
    assert replica.check(story, "key=7")[1]["matches"][0]["id"] == "wire,7"


@pytest.mark.parametrize(
    ("settings", "story", "record"),
    [
        ({"id": "@key", "scope": "@header.site"}, RELEASE, OUTSIDE),
        (
            {"text": "post.parts.html", "title": "post.name", "id": "post.n", "scope": "site"},
            {"site": "a", "post": {"n": 7, "name": TITLE, "parts": [{"html": TEXT}]}},
            {},
        ),
        ({"text": "title,text", "scope": "site"}, RELEASE | {"id": 7, "site": "a"}, {}),
        ({"title": "", "scope": "site"}, RELEASE | {"id": 7, "site": "a"}, {}),
        (
            {"format": "text", "id": "@key", "scope": "@header.site"},
            f"{TITLE}\n{TEXT}".encode(),
            OUTSIDE,
        ),
    ],
)
def test_a_draft_is_the_same_whatever_fields_the_stream_has(start, settings, story, record):
    replica = start(**settings)
    replica.publish(story, **record)
    draft = {"title": TITLE, "text": f"<p>{TEXT}</p>", "scope": " a"}

    def check(**changes):
        return replica.check(draft | changes, "format=draft")[1]

    assert [(match["id"], match["similarity"]) for match in check()["matches"]] == [("7", 1)]
    assert (check()["outcome"], check(id=7)["reason"]) == ("duplicate", "revision")
    assert check(scope="b")["matches"] == []
    assert "give as scope" in check(scope=None)["error"]


def test_a_draft_needs_no_schema(start):
    replica = start(format="registry", schema_registry=f"http://127.0.0.1:{free_port()}")
    assert replica.check({"text": RELEASE["text"]}, "format=draft")[1]["reason"] == "new"


@pytest.mark.parametrize(
    ("draft", "status", "words"),
    [
        ({"text": "a", "scope": "north"}, 400, "--scope is not set"),
        ({"body": "a"}, 400, "unknown field `body`"),
        ({"text": 5}, 400, "Expected `str`"),
        (b"text=a", 400, "send a JSON object"),
        ({"text": " "}, 422, "no words"),
    ],
)
def test_says_what_is_wrong_with_a_draft(replica, draft, status, words):
    refused, body = replica.check(draft, "format=draft")
    assert (refused, words in body["error"]) == (status, True), body


@pytest.mark.parametrize("stories", ["off", "on"])
def test_quotes_the_words_of_an_event_that_differs_and_never_the_originals(start, stories):
    replica, text = start(stories=stories), STORIES["ferry-release"]["text"]
    replica.publish({"text": text})
    _, other = replica.check({"text": f"<p>{text.replace('350', '<b>3,500</b>')}</p>"})

    assert (other["difference"], other["words"]) == ("figure", "3,500")
    assert "words" not in replica.check({"text": text})[1]

    replica.publish({"text": "New strips every weekday https://comics.example/monday.png"})
    _, caption = replica.check({"text": "New strips every weekday https://comics.example/2.png"})
    assert caption["words"] == "https://comics.example/2.png"
