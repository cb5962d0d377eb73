"""The pages in Chromium, against the real service and broker."""

import json
import re
from importlib.resources import files

from playwright.sync_api import expect

from tests.web.pages.browser import browser  # noqa: F401
from tests.web.review.browsing import answered, tab_to

FEED = {
    event["id"]: event
    for line in files("firstcopy.demo").joinpath("feed.jsonl").read_text().splitlines()
    if line.endswith("}") and "id" in (event := json.loads(line))
}
FERRY = [FEED[id] | {"url": f"https://news.example/{id}"} for id in ("ferry-release", "ferry-wire")]
MARKUP = "<script>window.ran = true</script><img src=missing.png onerror='window.ran = true'>"
HOSTILE = {
    "id": '"><b id="planted">',
    "title": f"</title>{MARKUP} {{{{ 6 * 7 }}}}",
    "text": f"{MARKUP} {FEED['comet']['text']}",
    "url": "javascript:window.ran = true",
}
ARABIC = "طلبت هيئة الموانئ ثلاث عبارات كهربائية لتحل محل قوارب الديزل التي عبرت الخليج أربعين عاما"


def test_find_a_duplicate_read_why_and_release_it_by_keyboard(stream, review, visit):
    run = stream("--preset", "news")
    run.send(*FERRY, FEED["comet"], FEED["comet"] | {"id": "comet-again"})
    page = visit(
        review(run, "--user-header", "X-User"), extra_http_headers={"X-User": "night desk"}
    )
    expect(page.locator(".item")).to_have_count(2)

    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type('"maritime museum" Placeholder\n')
    expect(page.locator(".item mark")).to_have_text(["Placeholder"])
    tab_to(page, page.locator(".item h2 a"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Verdict")).to_contain_text("Set aside, because it shares 90% of")
    expect(page.locator("ins").first).to_have_text("Placeholder Wire reports:")
    expect(page.locator("del")).to_have_text(["today"])

    tab_to(page, page.get_by_role("button", name="Release"))
    page.keyboard.press("Enter")
    answered(page, ["Released"])
    assert [each.json for each in run.released()] == [FERRY[1]]
    page.get_by_role("link", name="All actions").click()
    expect(page.locator("main li")).to_contain_text(
        [re.compile(r"Released\s.* UTC\s+asked for by night desk", re.S)]
    )


def test_take_a_story_down_and_its_next_copy_is_blocked(stream, review, visit):
    run = stream("--preset", "news")
    run.send(*FERRY, FEED["comet"], *(FEED["comet"] | {"id": id} for id in "ab"))
    server = review(run)
    page = visit(server, f"/story?source={run.input}:0:1")
    links = page.locator("a.outside").evaluate_all("links => links.map(link => link.href)")
    assert links == [event["url"] for event in FERRY]
    page.get_by_role("link", name="Take the story down").click()
    page.get_by_role("button", name="Take down 1 selected").click()
    answered(page, ["Taken down"])

    run.send(FEED["ferry-web"])
    assert run.kafka.read(run.duplicates)[-1].lineage["match"] == "blocked"
    server.wait_for_events(6)
    page.goto("/set-aside")
    expect(page.locator("main")).not_to_contain_text("Exampleton")
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Release 2 selected").click()
    page.get_by_role("button", name="Release these 2 events").click()
    answered(page, ["Released", "Released"])

    page.goto("/set-aside")
    page.get_by_label("Kind").select_option("Blocked")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".item")).to_have_count(1)
    page.get_by_role("link", name="ferry-web").click()
    expect(page.get_by_label("Verdict")).to_contain_text("a copy of an event that was taken down")
    page.get_by_role("button", name="Lift the take-down").click()
    answered(page, ["Lifted"])
    run.send(FEED["ferry-web"] | {"id": "after-the-lift"})
    assert "blocked" not in [m.lineage["match"] for m in run.kafka.read(run.duplicates)[4:]]


def test_text_stays_text_on_a_phone_and_right_to_left(stream, review, visit):
    run = stream("--markup", "none")
    arabic = {"id": "ar", "title": "BBC: عبارات كهربائية جديدة", "text": ARABIC}
    unbroken = {"id": "w" * 300, "title": "W" * 300, "text": "x" * 3000}
    events = [HOSTILE, arabic, unbroken]
    run.send(*events, *(event | {"id": f"{event['id']} again"} for event in events))
    phone = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "color_scheme": "dark"}
    page = visit(review(run), **phone)
    pages = [f"/{p}?source={run.input}:0:{n}" for p in ("event", "story") for n in (0, 3, 4, 5)]
    for path in (*pages, "/kept", f"/take-down?source={run.input}:0:3", "/set-aside?q=script"):
        page.goto(path)
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 320]
        assert not page.locator("#planted, img, main script, [href^=javascript]").count(), path
    page.locator(".item h2 a").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE["title"])
    expect(page.locator("span.outside")).to_have_text(HOSTILE["url"])
    page.goto(f"/event?source={run.input}:0:4")
    for text in page.locator("h1, .prose").all():
        expect(text).to_have_css("direction", "rtl")
