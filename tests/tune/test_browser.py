"""The page, in Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.tools import require
from tests.tune.feed import START, STORIES, feed, lines
from tests.tune.helpers import FIELDS, save, step, tune

MARKUP = "<script>window.ran = true</script><img src=missing.png onerror='window.ran = true'>"
HOSTILE = {
    "id": '"><b id="planted">',
    "site": "other",
    "time": START,
    "title": f"</title></summary>{MARKUP} {{{{ 6 * 7 }}}} \x1b[31m\u202e",
    "text": f"{MARKUP} {STORIES[0]['text']}",
}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=OFFLINE)


@pytest.fixture(scope="module")
def reports(browser, tmp_path_factory):
    """The figures and the address of a page, by name."""
    copy = HOSTILE | {"id": "copy", "text": f"{HOSTILE['text']} </ins><script>ran = 1</script>"}
    found = {}
    for name, events in {"plain": feed(sites=20), "hostile": [HOSTILE, copy]}.items():
        directory = tmp_path_factory.mktemp(name)
        report = tune(directory, save(directory, lines(events)), *FIELDS, "--markup", "none")
        found[name] = report, (directory / "report.html").as_uri()
    return found


@pytest.fixture
def visit(browser, reports):
    """Opens a page. Afterwards it must have asked for nothing else, and logged nothing."""
    contexts, surprises = [], []

    def visit(name, **options):
        report, address = reports[name]
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == address or surprises.append(request.url))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("pageerror", lambda error: surprises.append(error))
        page.goto(address)
        return page, report

    yield visit
    for context in contexts:
        context.close()
    assert surprises == []


def assert_shows(page, shown):
    threshold = shown["threshold"]
    expect(page.locator(".figures:visible .removed dd")).to_have_text(f"{shown['share']:.1%}")
    expect(page.get_by_role("button", pressed=True)).to_contain_text(f"{threshold:.2f}")
    for side in ("removed", "kept"):
        pairs = page.locator(f".just-{side}:visible .pair")
        expect(pairs).to_have_count(len(shown[f"just_{side}"]))
        expect(pairs.first).to_contain_text(shown[f"just_{side}"][0]["later"]["source"])
    assert page.locator(".reached").first.get_attribute("data-start") == str(threshold)


def test_the_reader_moves_the_threshold_by_keyboard_or_mouse(visit):
    page, report = visit("plain")
    assert_shows(page, step(report, 0.7))
    slider = page.get_by_role("slider", name="Threshold")
    slider.press("ArrowRight")
    assert_shows(page, step(report, 0.75))
    page.get_by_role("button", name="Threshold 0.90").click()
    assert_shows(page, step(report, 0.9))
    expect(slider).to_have_attribute("aria-valuetext", "0.9")


def test_it_reads_without_scripts_and_on_a_phone(visit):
    page, report = visit("plain", java_script_enabled=False, viewport={"width": 375, "height": 700})
    assert_shows(page, step(report, 0.7))
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_story_with_a_script_is_shown_as_text(visit):
    # Without the page's content policy, so that it is the escaping that is tested.
    page, _ = visit("hostile", bypass_csp=True)
    pair = page.locator(".just-removed:visible .pair")
    expect(pair.locator("summary")).to_contain_text(MARKUP + r" {{ 6 * 7 }} \x1b[31m\u202e")
    expect(pair.locator("ins")).to_have_text("</ins><script>ran = 1</script>")
    expect(pair).to_contain_text(HOSTILE["id"])
    expect(page.locator(".families:visible")).to_contain_text(MARKUP)
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1]
    assert page.locator("img, #planted").count() == 0
