"""What the lists and an event's page say."""

import pytest

from tests.lineage.helpers import Files, story
from tests.support.processes import wait_for

LINEAGE = ("--lineage", "lineage.jsonl")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_released_event_moves_from_set_aside_to_kept(review):
    server = review(Files([story(1), story(1, "freed"), story(1, "held")]))
    server.act("release", "in.jsonl:2")
    wait_for(lambda: server.ids(list="set-aside") == ["held"], "the lists to follow", 20)
    assert server.ids(list="kept") == ["freed", "story-1"]
    assert server.ids(list="kept", kind="released") == ["freed"]
    assert server.counts() == {"set-aside": 1, "in-doubt": 0, "kept": 2, "dead-letters": 0}


def test_a_story_says_in_words_what_was_published_and_what_each_copy_is_of(review):
    teaser = {"id": "teaser", "text": " ".join(story(1)["text"].split()[:35])}
    events = [story(1), teaser, story(1, "again"), teaser | {"id": "teaser-again"}]
    server = review(Files(events, "--stories", "on", *LINEAGE))
    shown = server.words("/story?source=in.jsonl:1")
    assert "Published Original story-1" in shown
    assert "Set aside Exact copy again 100% like story-1" in shown
    assert "Set aside Exact copy teaser-again 100% like teaser" in shown


def test_a_headline_over_only_a_picture_is_shown_and_found(review):
    event = {"id": "photo", "title": "Ferry at <b>dawn</b>", "text": '<p><img src="a.jpg"></p>'}
    server = review(Files([event, story(1)]))
    assert [each["headline"] for each in server.events(q="dawn")] == ["Ferry at dawn"]
