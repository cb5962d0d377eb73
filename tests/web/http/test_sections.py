"""A check heeds the event's scope, input and origin."""

import pytest

from tests.lineage.helpers import copy, story

SEVERAL = {
    "input": "news,rss,cms",
    "clean": "a",
    "duplicates": "b",
    "dead_letter": "c",
    "group": "d",
}


def verdict(replica, event, query=""):
    status, answer = replica.check(event, query)
    return answer["reason"] if status == 200 else (status, answer["error"])


def test_the_scope_s_own_settings_hold(start):
    sections = {"jobs": {"distinct_by": ["at.city"]}, "strict": {"threshold": 0.95}}
    replica = start(scope="site", scopes=sections)
    for site in ("jobs", "strict", "other"):
        replica.publish(story(1, site=site, at={"city": "Ås"}))

    answer = replica.check(copy(1, site="strict"))[1]
    assert (answer["reason"], answer["threshold"]) == ("new", 0.95)
    for site, city, reason in (
        ("jobs", "Ås", "near"),
        ("jobs", "Bø", "new"),
        ("other", "Bø", "near"),
    ):
        assert verdict(replica, copy(1, site=site, at={"city": city})) == reason
        draft = copy(1, scope=site, fields={"at.city": city})
        assert verdict(replica, draft, "format=draft") == reason
    assert verdict(replica, copy(1, scope="jobs"), "format=draft") == "near"
    mistyped = copy(1, scope="jobs", fields={"city": "Bø"})
    assert verdict(replica, mistyped, "format=draft") == (400, "city is no field of --distinct-by.")


def test_the_input_says_how_a_record_is_read_and_how_it_ranks(start):
    sections = {"rss": {"id": "guid", "text": "description"}}
    replica = start(**SEVERAL, inputs=sections, prefer="cms,news")
    replica.publish(story(1))

    item = {"guid": "r", "description": story(1)["text"]}
    assert verdict(replica, item, "input=rss") == "exact"
    for query in ("input=cms", "input=cms&format=draft"):
        answer = replica.check(copy(1), query)[1]
        assert (answer["reason"], answer["replaces"]["id"]) == ("preferred", "story-1")
    assert verdict(replica, story(1) | {"text": story(2)["text"]}, "input=news") == "revision"
    assert verdict(replica, copy(1), "format=draft") == "near"
    for query in ("", "input=wire"):
        status, cause = verdict(replica, item, query)
        assert (status, "input=TOPIC" in cause) == (400, True)
    assert verdict(replica, copy(1, origin="cms"), "format=draft")[0] == 400


@pytest.mark.parametrize("settings", [{}, SEVERAL])
def test_the_origin_field_ranks_a_record_and_a_draft(start, settings):
    replica = start(**settings, origin="feed", prefer="desk")
    replica.publish(story(1, feed="scraper"))

    assert replica.check(copy(1, feed="desk"))[1]["replaces"]["origin"] == "scraper"
    assert verdict(replica, copy(1, origin="desk"), "format=draft") == "preferred"
    assert verdict(replica, copy(1, origin="blog"), "format=draft") == "near"
