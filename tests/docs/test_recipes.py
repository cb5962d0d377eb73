"""The recipes, followed from their pages."""

import json

from playwright.sync_api import expect

from tests.support.cluster import unique
from tests.support.recipes import Recipe
from tests.support.tools import require
from tests.web.pages.browser import browser  # noqa: F401


def on_kafka(name, kafka, directory, names):
    require("kcat")
    replace = {"127.0.0.1:9092": kafka.bootstrap_servers, **names}
    return Recipe(name, directory, replace, skip=["make kafka"])


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_news_feed(kafka, tmp_path):
    topic = unique()
    with on_kafka("news-feed", kafka, tmp_path, {"articles": topic}) as recipe:
        trial = recipe.start("--mode tag")
        recipe.run("articles.duplicates", repeat=True)
        recipe.run("firstcopy explain")
        assert trial.stop() == 0 and "stopped" in trial.log
        recipe.start("firstcopy run")
        recipe.run("articles.clean", repeat=True)
        recipe.run_rest()

    clean, duplicates = kafka.read(f"{topic}.clean", count=9), kafka.read(f"{topic}.duplicates")
    offsets = [int(message.lineage["source"].split(":")[-1]) for message in clean]
    assert offsets == [0, 1, 2, 3, 4, 5, 7, 8, 6]
    tagged = [(message.value, message.lineage) for message in clean if "match" in message.lineage]
    assert tagged == [(message.value, message.lineage) for message in duplicates[:2]]


def test_taking_a_story_down(kafka, tmp_path):
    topic = unique()
    with on_kafka("taking-a-story-down", kafka, tmp_path, {"newsroom": topic}) as recipe:
        recipe.start("firstcopy run")
        kafka.read(f"{topic}.clean", count=1)
        recipe.run("newsroom.duplicates", repeat=True)
        recipe.run_rest()

    reasons = [message.lineage["reason"] for message in kafka.read(f"{topic}.clean", count=3)]
    assert reasons == ["new", "tombstone", "released"]


def test_a_job_board(browser, tmp_path):  # noqa: F811
    with Recipe("job-board", tmp_path) as recipe, browser.new_context(offline=True) as context:
        recipe.run("firstcopy tune")
        jobs = lines(tmp_path / "jobs.jsonl")
        others = [(job["title"], job["description"]) for job in jobs if "-other" in job["id"]]
        page = context.new_page()
        page.goto((tmp_path / "firstcopy-tune.html").as_uri())
        for number in range(1, 21):
            expect(page.get_by_role("status")).to_have_text(f"Pair {number} of 20")
            later = json.loads(page.get_attribute(".question:visible", "data-line"))["event"]
            page.keyboard.press("d" if (later["title"], later["text"]) in others else "c")
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        download.value.save_as(tmp_path / download.value.suggested_filename)
        recipe.run_rest()

    distinct = [job["id"] for job in jobs if not job["id"].endswith(("-repost", "-agency"))]
    assert sorted(job["id"] for job in lines(tmp_path / "clean.jsonl")) == sorted(distinct)
