"""The form that takes an event down, and the buttons that lift that."""

import json
import re
from pathlib import Path

import pytest

from tests.lineage.helpers import Files, copy, story
from tests.matching.helpers import edited
from tests.matching.helpers import story as words
from tests.support.processes import wait_for

PLAIN = ("--differences", "ignore", "--boilerplate", "off")


@pytest.fixture(autouse=True)
def in_a_directory_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(html):
    return [int(line) for line in re.findall(r'name="source" value="in.jsonl:(\d+)', html)]


def groups(server, query):
    """The lines that the form offers, by the first word of their heading."""
    page = server.request(f"/take-down?{query}").text
    ticked, *others = re.split(r"<h2>(\w+)", page)
    return {
        "ticked": lines(ticked),
        **dict(zip(others[::2], map(lines, others[1::2]), strict=True)),
    }


def buttons(page):
    forms = re.findall(r"<form.*?</form>", page, re.S)
    return {
        found[1]: re.findall(r'name="source" value="(.*?)"', form)
        for form in forms
        if (found := re.search(r'value="lift">(.*?)<', form))
    }


def in_force(server, count):
    def listed():
        page = server.request("/actions?blocks=1").text
        return page.count('value="lift"') == count and page

    return wait_for(listed, f"{count} blocks", 30)


def standing(server, id):
    return server.json(f"/v1/events/{id}")["standing"]


def test_the_form_shows_what_would_be_matched_and_what_would_not_count(review):
    footer, libel = words("footer", 40), words("libel", 60)
    texts = [f"{libel} {footer}", " ".join(libel.split()[:20]), f"{libel} {words(1, 90)}"]
    texts += [f"{words(2)} {footer}", words(3)]
    server = review(Files([{"id": f"e{n}", "text": text} for n, text in enumerate(texts)]))
    assert groups(server, "source=in.jsonl:1") == {"ticked": [1], "Kept": [3, 2], "Other": [4]}
    assert groups(server, "of=in.jsonl:1&source=in.jsonl:5") == {"ticked": [5], "More": [1]}
    page = server.request("/take-down?source=in.jsonl:5").text
    assert "the latest 4 kept events, and matches none" in page
    assert "These still pass" in page


def test_a_copy_that_adds_a_sentence_is_offered_itself(review):
    libel = {"id": "libel", "text": f"{story(1)['text']} {words('libel', 12)}"}
    server = review(Files([story(1), libel, story(1, "same")], *PLAIN))
    assert groups(server, "source=in.jsonl:2") == {"ticked": [2], "Kept": [1]}
    assert groups(server, "source=in.jsonl:3") == {"ticked": [1], "More": [3]}


def test_one_version_is_lifted_alone_or_the_whole_story_at_once(review):
    teaser = {"id": "teaser", "text": " ".join(story(1)["text"].split()[:35])}
    fuller = {"id": "fuller", "text": f"{story(1)['text']} {words(2, 80)}"}
    run = Files([story(1), teaser, fuller, story(3)], "--stories=on", "--lineage=lineage.jsonl")
    server = review(run)
    for line in range(1, 5):
        server.act("block", f"in.jsonl:{line}")
    in_force(server, 4)
    assert buttons(server.request("/event?source=in.jsonl:2").text) == {
        "Lift the take-down": ["in.jsonl:2"],
        "Lift all 3 of this story": ["in.jsonl:1", "in.jsonl:2", "in.jsonl:3"],
    }
    [remaining] = buttons(server.act("lift", "in.jsonl:2")).values()
    assert remaining == ["in.jsonl:1", "in.jsonl:3"]
    in_force(server, 3)
    assert standing(server, "story-1") == "taken_down"
    assert list(buttons(server.request("/story?source=in.jsonl:2").text).values()) == [remaining]
    assert buttons(server.act("lift", *remaining)) == {}
    assert lines(in_force(server, 1)) == [4]


def test_a_released_event_does_not_show_as_taken_down_with_its_original(review):
    server = review(Files([story(1, "scraper"), copy(1, "ours"), story(1, "another")], *PLAIN))
    server.act("release", "in.jsonl:2")
    wait_for(lambda: server.json("/v1/events/ours")["released"], "the release", 30)
    assert groups(server, "source=in.jsonl:1") == {"ticked": [1], "More": [2]}
    server.act("block", "in.jsonl:1")
    wait_for(lambda: standing(server, "another") == "taken_down", "the erasure", 30)
    assert standing(server, "ours") == "current"


def test_a_tagged_duplicate_can_be_released_during_a_trial(review):
    run = Files([story(1), story(1, "ours")], "--mode=tag")
    server = review(run)
    assert 'value="release"' in server.request("/event?source=in.jsonl:2").text
    assert "Already published" in server.act("release", "in.jsonl:2")
    wait_for(lambda: server.json("/v1/events/ours")["released"], "the release", 30)
    assert 'value="release"' not in server.request("/event?source=in.jsonl:2").text
    assert review(run, database="rebuilt.sqlite").json("/v1/events/ours")["released"]


@pytest.mark.parametrize("revisions", ["keep", "ignore"])
def test_an_id_that_only_coincides_is_no_edit(review, revisions):
    run = Files([story(1, "17"), story(2, "18")], f"--revisions={revisions}", *PLAIN)
    Path("more.jsonl").write_text(f"{json.dumps(story(3, '17'))}\n{json.dumps(copy(2, '18'))}\n")
    run.arguments[1:1] = ["more.jsonl", "--lineage=lineage.jsonl"]
    run.run("file")
    server = review(run)
    standings = [standing(server, f"in.jsonl:{line}") for line in (1, 2)]
    assert standings == ["current", "edited" if revisions == "keep" else "current"]


def test_the_block_of_another_day_s_line_is_not_this_one_s(review):
    def day(number):
        texts = words(number), edited(words(number), 30)
        return Files([{"text": text} for text in texts], "--state-dir=state", *PLAIN)

    day(1).json("block", "in.jsonl:1")
    server = review(day(2))
    assert [each["standing"] for each in server.events()] == ["current"] * 2
    assert server.json("/v1/events/in.jsonl:1")["actions"] == []
    server.act("block", "in.jsonl:1")
    today, yesterday = re.findall(r'name="source" value="(.*?)"', in_force(server, 2))
    assert (today, yesterday[:11]) == ("in.jsonl:1", "in.jsonl:1@")
    assert "Lifted" in server.act("lift", yesterday)
    in_force(server, 1)
    assert [each["standing"] for each in server.events()] == ["taken_down"] * 2
