"""People's answers, what they suggest, and the words that decided a verdict."""

import json
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

from tests.lineage.helpers import Files, firstcopy, story
from tests.support.processes import wait_for
from tests.web.pages.browser import browser  # noqa: F401

LINEAGE = ("--lineage", "lineage.jsonl")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reworded(seed):
    """In other words, so that it is kept in doubt."""
    words = story(seed)["text"].split()
    words[40:42] = "put", "another", "way"
    return {"id": f"copy-{seed}", "text": " ".join(words)}


def mark(server, source, label="copy"):
    answer = server.request("/mark", server.form(f"/event?source={source}", label))
    assert answer.status == 303, answer.text


def answers(server):
    lines = map(json.loads, server.request("/v1/answers").text.splitlines())
    return [(line["original"]["id"], line["event"]["id"], line["label"]) for line in lines]


def is_on_disk(server, seed):
    words = " ".join(story(seed)["text"].split()[:3]).encode()
    return words in server.database.with_name("review.answers.sqlite").read_bytes()


def captions():
    words = "New strips every weekday from our own cartoonist"
    html = '<p>{} <img src="https://a.example/strips/{}.png"></p>'
    return [{"id": f"strip-{n}", "text": html.format(words, n)} for n in (1, 2)]


def test_the_verdict_quotes_the_deciding_words_or_both_addresses(review):
    body = " ".join(story(n)["text"] for n in range(12))
    marred = " ".join(w if at % 30 else f"{w}," for at, w in enumerate(body.split()))
    events = [
        {"id": "first", "text": f"{body}. Our bakery in Northwick opens soon. {story(20)['text']}"},
        {
            "id": "other",
            "text": f"{marred}. Our bakery in Eastmere opens soon. {story(20)['text']}",
        },
    ]
    server = review(Files([*events, *captions()], *LINEAGE))
    assert "Eastmere in place of Northwick" in server.words("/event?source=in.jsonl:2")
    shown = server.words("/event?source=in.jsonl:4")
    assert "a.example/strips/2.png in place of https://a.example/strips/1.png" in shown


def test_marks_suggest_what_learn_does_and_change_no_output(review, visit):
    files = Files([make(n) for n in range(20) for make in (story, reworded)] + captions(), *LINEAGE)
    before = files.clean.read_bytes(), files.duplicates.read_bytes()
    server = review(files)
    page = visit(server, "/event?source=in.jsonl:2")
    page.get_by_role("button", name="It is not a copy").click()
    page.get_by_role("button", name="Withdraw the answer").click()
    page.get_by_role("button", name="It is a copy").dblclick(delay=20)
    expect(page.get_by_label("Your answer")).to_contain_text("Marked as a copy")
    for line in range(4, 42, 2):
        mark(server, f"in.jsonl:{line}")
    mark(server, "in.jsonl:42", "distinct")
    assert server.words("/in-doubt").count("Marked as a copy") == 20
    page.goto("/event?source=in.jsonl:42")
    page.get_by_role("link", name="Next event in doubt").click()
    expect(page.locator(".facts")).to_contain_text("copy-19")

    page.get_by_role("link", name="Suggestions", exact=True).click()
    advice = page.get_by_label("Suggested settings")
    expect(advice).to_contain_text("20 copy, 1 distinct")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the answers").click()
    download.value.save_as(download.value.suggested_filename)
    learnt = firstcopy("learn", "answers.jsonl")
    assert advice.locator("pre").inner_text().strip() == learnt.stdout.strip()
    assert advice.locator("p:not([class])").all_inner_texts() == learnt.stderr.splitlines()
    assert "wording" in yaml.safe_load(learnt.stdout)["allow"]
    assert "strips/2.png" in Path("answers.jsonl").read_text()
    assert (files.clean.read_bytes(), files.duplicates.read_bytes()) == before


def test_answers_outlast_a_restart_a_rebuild_and_the_events_themselves(review):
    files = Files([story(1), reworded(1), story(2), story(2, "again")], *LINEAGE)
    server = review(files)
    mark(server, "in.jsonl:2")
    assert files.run("release", "again").exit_code == 0
    given = [("story-1", "copy-1", "copy"), ("story-2", "again", "distinct")]
    wait_for(lambda: answers(server) == given, "the release's answer", 20)
    server.close()

    server.database.unlink()
    server = review(Files([story(3), reworded(3)], *LINEAGE))
    assert answers(server) == given
    assert "Marked as" not in server.words("/event?source=in.jsonl:2")


@pytest.mark.parametrize("taken_down", ["story-1", "copy-1"])
def test_a_take_down_erases_an_answer_s_texts_until_it_is_lifted(review, taken_down):
    files = Files([story(1), reworded(1), story(2), reworded(2)], *LINEAGE)
    server = review(files)
    for line in (2, 4):
        mark(server, f"in.jsonl:{line}")
    assert files.run("block", taken_down).exit_code == 0
    wait_for(lambda: answers(server) == [("story-2", "copy-2", "copy")], "the erasure", 20)
    assert (is_on_disk(server, 1), is_on_disk(server, 2)) == (False, True)
    assert "1 answer is left out" in server.words("/suggestions")

    assert files.run("block", taken_down, "--lift").exit_code == 0
    wait_for(lambda: len(answers(server)) == 2, "the texts to come back", 20)


def test_a_take_down_reaches_an_answer_whose_events_have_left_the_pages(review):
    files = Files([story(1), reworded(1)], *LINEAGE)
    server = review(files)
    mark(server, "in.jsonl:2")
    server.close()
    assert files.run("block", "story-1").exit_code == 0
    server = review(Files([story(3)], *LINEAGE))
    assert (answers(server), is_on_disk(server, 1)) == ([], False)


def test_a_take_down_reaches_an_answer_when_its_story_has_come_again_under_another_id(review):
    server = review(Files([story(1), reworded(1), story(2), reworded(2)], *LINEAGE))
    for line in (2, 4):
        mark(server, f"in.jsonl:{line}")
    server.close()
    later = Files([story(3), story(1, "again")], *LINEAGE, name="later.jsonl")
    assert later.run("block", "again").exit_code == 0
    server = review(later)
    assert (answers(server), is_on_disk(server, 1)) == ([("story-2", "copy-2", "copy")], False)


def test_only_what_was_kept_in_doubt_can_be_marked(review):
    server = review(Files([story(1), story(1, "again"), reworded(1)], *LINEAGE))
    for line, label, status in ((1, "copy", 409), (2, "copy", 409), (3, "perhaps", 400)):
        form = {"source": f"in.jsonl:{line}", "label": label}
        assert server.request("/mark", form).status == status
    assert "There are no answers yet" in server.words("/suggestions")
