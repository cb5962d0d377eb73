"""The most related events, lineage, and the settings."""

import unicodedata

import pytest
from pydantic import ValidationError

from firstcopy.matching.stories.related import score_of
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.shingler import Shingler
from tests.matching.helpers import event, feed, open_engine, story
from tests.matching.rules.stories import CHINESE, THAI
from tests.matching.stories.texts import END, FOLLOW_UP, GERMAN, LEAD, MIDDLE, RELEASE, REWRITE


@pytest.fixture
def engine(tmp_path):
    with open_engine(tmp_path, stories="on") as engine:
        kept = {"release": RELEASE, "teaser": LEAD, "rewrite": REWRITE, "strike": FOLLOW_UP}
        feed(engine, [event(text, id=id) for id, text in kept.items()])
        yield engine


def listed(engine, text, k=10, least=None):
    return [(one.id, one.relation) for one in engine.preview(event(text), k, least)[1]]


def test_the_most_related_come_first_and_a_lower_bound_admits_what_is_only_similar(engine):
    related = [("release", "copy"), ("teaser", "extension"), ("rewrite", "rewrite")]
    assert listed(engine, RELEASE) == related
    assert listed(engine, RELEASE, k=2) == listed(engine, RELEASE, least=0.95) == related[:2]
    assert listed(engine, RELEASE, least=0.2) == [*related, ("strike", "similar")]
    assert listed(engine, story(1), least=0) == listed(engine, "", least=0) == []
    stories = [one.story for one in engine.preview(event(RELEASE), 10, 0.2)[1]]
    assert stories == ["release"] * 3 + ["strike"]


def test_what_differs_is_only_similar(engine):
    assert ("release", "similar") in listed(engine, RELEASE.replace("84", "48"), least=0.5)


@pytest.mark.parametrize(
    ("whole", "passage"),
    [
        (RELEASE, MIDDLE.rstrip(".")),
        (
            GERMAN,
            unicodedata.normalize("NFD", GERMAN[GERMAN.index("Die Linie") :].split(". Ih")[0]),
        ),
        (CHINESE.story, CHINESE.story[41:120]),
        (THAI.story, THAI.story[100:350]),
    ],
    ids=["english", "decomposed", "chinese", "thai"],
)
def test_a_span_is_in_the_characters_of_the_text_as_it_was_given(tmp_path, whole, passage):
    text = f"So\u200b ﬁne: “{passage}”!"
    with open_engine(tmp_path, stories="on") as engine:
        feed(engine, [event(whole)])
        [found] = engine.preview(event(text), 1)[1]
    assert (found.relation, text[slice(*found.span)]) == ("excerpt", passage)


def test_a_passage_that_two_long_texts_share_is_found_under_a_lower_bound(engine):
    essay = f"{story(1, 300)}. {END} {story(2, 300)}"
    found = engine.preview(event(essay), 1, 0.1)[1][0]
    assert (found.id, found.relation) == ("release", "similar")
    assert essay[slice(*found.span)] == END.strip('".')


def test_the_lineage_of_a_link_has_its_own_score(engine):
    simpler = event(REWRITE.replace("outer", "far")[:520], id="cut")
    [verdict] = feed(engine, [simpler])
    lineage = engine.lineage(simpler, verdict)
    assert set(lineage) == {
        "source", "reason", "id", "story", "relation", "similarity",
        "original_id", "original_source", "original_time",
    }  # fmt: skip
    assert (lineage["story"], lineage["original_id"]) == ("release", "rewrite")
    recomputed = score_of(Shingler(engine.settings), ("", simpler.text), ("", REWRITE))
    assert recomputed == (lineage["relation"], lineage["similarity"])


def test_kinds_to_set_aside_are_read_as_typed():
    settings = EngineSettings(stories=True, set_aside="Rewrite, excerpts")
    assert (settings.stories, settings.set_aside) == ("on", ("excerpts", "rewrites"))
    with pytest.raises(ValidationError, match="an extension is never set aside"):
        EngineSettings(stories="on", set_aside="extensions")
    with pytest.raises(ValidationError, match="needs --stories on"):
        EngineSettings(set_aside="excerpts")
