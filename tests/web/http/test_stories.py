"""The check with --stories on. The client holds each answer to the description."""

import pytest

from tests.web.http.replica import STORIES
from tests.web.http.retold import EXCERPT, REWRITE

RELEASE, COMET = STORIES["ferry-release"], STORIES["comet"]


@pytest.mark.parametrize("set_aside", ["", "excerpts,rewrites"])
@pytest.mark.parametrize(("text", "relation"), [(EXCERPT, "excerpt"), (REWRITE, "rewrite")])
def test_foretells_the_story_the_relation_and_its_score(start, set_aside, text, relation):
    replica = start(stories="on", set_aside=set_aside)
    replica.publish(RELEASE)
    _, answer = replica.check({"id": "later", "text": text})
    lineage = replica.publish({"id": "later", "text": text})

    [match] = answer["matches"]
    assert answer["reason"] == (relation if set_aside else "new")
    assert answer["story"] == match["story"] == lineage["story"] == RELEASE["id"]
    assert (match["relation"], match["similarity"]) == (relation, lineage["similarity"])


def test_a_span_is_the_shared_passage_of_the_text_without_markup(start):
    replica = start(stories="on")
    replica.publish(RELEASE)
    _, answer = replica.check({"text": f"<p>🚢 <b>Ahoy</b> &amp; welcome!</p><p>{EXCERPT}</p>"})

    [match] = answer["matches"]
    assert (match["relation"], answer["text"][slice(*match["span"])]) == ("excerpt", EXCERPT)


def test_a_lower_bound_finds_a_borrowed_passage_and_leaves_the_verdict(start):
    replica = start(stories="on")
    replica.publish(RELEASE)
    essay = {"text": f"{COMET['text']} {EXCERPT}. {STORIES['bakery-fr']['text']}"}
    strict, loose = (replica.check(essay, query)[1] for query in ("", "least=0.1"))

    assert strict == {"outcome": "clean", "reason": "new", "threshold": 0.7, "matches": []}
    [match] = loose["matches"]
    assert (loose["reason"], match["relation"]) == ("new", "similar")
    assert loose["text"][slice(*match["span"])] == EXCERPT
    assert replica.check(essay, f"least={match['similarity'] + 0.01}")[1] == strict


@pytest.mark.parametrize("least", ["", "40", "-0.1", "nan", "0,4", "half"])
def test_a_bound_that_is_no_score_is_refused(replica, least):
    status, body = replica.check(RELEASE, f"least={least}")
    assert (status, body["error"][:13]) == (400, "least must be")
