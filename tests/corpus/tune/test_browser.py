"""The page, in Chromium."""

from collections import defaultdict

import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.corpus.tune.feed import START, STORIES, feed, lines
from tests.corpus.tune.helpers import FIELDS, save, step, tune

MARKUP = "<script>window.ran = true</script><img src=missing.png onerror='window.ran = true'>"
HOSTILE = {
    "id": '"><b id="planted">',
    "site": "other",
    "time": START,
    "title": f"</title></summary>{MARKUP} {{{{ 6 * 7 }}}} \x1b[31m\u202e",
    "text": f"{MARKUP} {STORIES[0]['text']}",
}
ARABIC = "\u202bBBC: " + " ".join(f"طلبت هيئة الميناء العبارة {n}" for n in range(9)) + "\u202c"
THAI = " ".join(f"เรือข้ามฟากลำที่{n}ออกจากท่าวันนี้" for n in "กขคงจฉชซ")
LONG = [f"word{number}" for number in range(1300)]
PAIRS = {
    "arabic": (ARABIC, f"{ARABIC} اليوم"),
    "thai": (f"{THAI} ค่าโดยสารเท่าเดิม", f"{THAI} ค่าโดยสารเหมือนเดิม"),
    "long": (" ".join(LONG), " ".join(f"{w} and" if w.endswith("50") else w for w in LONG)),
}


@pytest.fixture(scope="module")
def reports(browser, tmp_path_factory):
    """The figures and the address of a page, by name."""
    copy = HOSTILE | {"id": "copy", "text": f"{HOSTILE['text']} </ins><script>ran = 1</script>"}
    found = {}
    scripts = [
        {"id": f"{name}-{'x' * 70}{number}", "site": name, "time": START, "text": text}
        for name, texts in PAIRS.items()
        for number, text in enumerate(texts)
    ]
    feeds = {"plain": feed(sites=20), "hostile": [HOSTILE, copy], "scripts": scripts}
    for name, events in feeds.items():
        directory = tmp_path_factory.mktemp(name)
        flags = [*FIELDS, "--markup", "none", *["--differences", "ignore"] * (name == "scripts")]
        report = tune(directory, save(directory, lines(events)), *flags)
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
    expect(page.locator("footer .command:visible")).to_contain_text(f"--threshold {threshold} ")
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
    expect(pair.locator("summary")).to_contain_text(MARKUP + r" {{ 6 * 7 }} \x1b[31m")
    assert "\u202e" not in page.content()
    expect(pair.locator("ins")).to_have_text("</ins><script>ran = 1</script>")
    expect(pair).to_contain_text(HOSTILE["id"])
    expect(page.locator(".families:visible")).to_contain_text(MARKUP)
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1]
    assert page.locator("img, #planted").count() == 0


def opened(page, name):
    pair = page.locator(".just-removed:visible .pair", has_text=f"id {name}-")
    pair.evaluate("pair => pair.open = true")
    return pair


def test_each_script_is_marked_where_it_changed_and_runs_its_own_way(visit):
    page, _ = visit("scripts")
    expect(opened(page, "thai").locator("ins")).to_have_text("เหมือน")
    arabic = opened(page, "arabic")
    for text in (arabic.locator(".prose").last, arabic.locator("summary bdi")):
        expect(text).to_have_css("direction", "rtl")
    assert "202b" not in arabic.inner_text()
    expect(arabic.locator(".legend")).to_have_text("only in the first only in the second")


def test_all_of_a_long_pair_can_be_reached_by_keyboard(visit):
    page, _ = visit("scripts")
    pair = opened(page, "long")
    assert "word1250" not in pair.inner_text()
    pair.locator(".rest > summary").press("Enter")
    for fold in pair.locator(".sides > :first-child .same > summary").all():
        fold.press("Enter")
    assert set(LONG) <= set(pair.inner_text().split())


CUT_OFF = """() => [...document.querySelectorAll("main *")].filter(part =>
    part.checkVisibility() && part.scrollWidth > part.clientWidth + 12 && part.clientWidth
    && !part.closest("#histogram .tick, #histogram > div")
    || part.matches("th, td") && part.checkVisibility() && part.clientWidth < 90
).map(part => part.outerHTML.slice(0, 80))"""


@pytest.mark.parametrize("name", ["plain", "scripts"])
@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 700)])
def test_nothing_is_cut_off_or_squeezed_on_a_phone_or_on_paper(visit, name, media, width):
    page, _ = visit(name, viewport={"width": width, "height": 700})
    page.emulate_media(media=media)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CUT_OFF) == []


def overprinted(pdf):
    """The letters that lie on an earlier letter of another line."""
    found = []
    for sheet in pypdfium2.PdfDocument(pdf):
        text, lines_at = sheet.get_textpage(), defaultdict(set)
        for number in range(text.count_chars()):
            if (letter := text.get_text_range(number, 1)).isalpha():
                left, bottom, _, _ = text.get_charbox(number, loose=True)
                lines = lines_at[left // 4]
                if any(3 < abs(bottom - line) < 7 for line in lines):  # a ligature is less askew
                    found.append(letter)
                lines.add(bottom)
    return "".join(found)


def test_no_line_is_printed_over_another_after_a_page_break(visit):
    page, _ = visit("plain")
    for height in (8, 9):  # short sheets, for many breaks
        assert overprinted(page.pdf(width="21cm", height=f"{height}cm")) == ""


def test_a_family_shows_a_diff_and_its_commands_are_printed_whole(visit):
    page, _ = visit("plain")
    page.emulate_media(media="print")
    families = page.locator(".families:visible")
    expect(families.locator(".family:has(.compare)")).to_have_count(8)
    commands = families.locator(".command").all()
    assert commands
    for command in commands:
        assert command.evaluate("it => it.checkVisibility() && it.scrollHeight <= it.clientHeight")


def test_closed_pairs_are_printed_whole_and_in_dark_ink(visit):
    page, _ = visit("plain", color_scheme="dark")
    text = page.locator(".just-removed:visible .pair:not([open]) .prose").first
    assert not text.evaluate("text => text.checkVisibility()")
    page.emulate_media(media="print")
    assert text.evaluate("text => text.checkVisibility()")
    expect(text).to_have_css("color", "rgb(29, 35, 41)")
