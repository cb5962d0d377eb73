"""The report's questions, answered in Chromium, and what `firstcopy learn` makes of the file."""

import json
import shlex
from collections import Counter

import lxml.html
import pytest
from playwright.sync_api import expect

from firstcopy.corpus.tune import trial
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record
from firstcopy.settings.engine import EngineSettings
from tests.corpus.tune.feed import STORIES, lines
from tests.corpus.tune.helpers import run, save, step, tune

TEXT = STORIES[0]["text"]
EDITS = {
    "wording": ("carry", "hold"),
    "figure": ("350", "360"),
    "negation": ("will not rise", "will rise"),
}


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(trial, "STEPS", [0.5])


def feed(**counts):
    """So many pairs with each kind of change. Each has a site of its own, and says which."""
    kinds = [kind for kind, count in counts.items() for _ in range(count)]
    return [
        {"site": site, "title": f"Ferries for pier {site}", "text": text}
        for site, kind in enumerate(kinds)
        for text in (TEXT, TEXT.replace(*EDITS[kind]))
    ]


def asked(directory):
    found = lxml.html.parse(directory / "report.html").xpath("//*[@data-line]")
    return [json.loads(question.get("data-line")) for question in found]


def kind_of(pair):
    return next(kind for kind in EDITS if pair["event"]["text"] == TEXT.replace(*EDITS[kind]))


@pytest.mark.parametrize("flags", [(), ("--preset", "news"), ("--preset", "plain")])
def test_they_cover_each_kind_and_favour_the_frequent_ones(tmp_path, flags):
    events = feed(figure=30, wording=90, negation=1)
    copies = [event | {"text": event["text"] + " (By Ann Lee)"} for event in events[::2]]
    tune(tmp_path, save(tmp_path, lines(events + copies)), "--scope", "site", *flags)
    kinds = list(map(kind_of, asked(tmp_path)))

    assert kinds[:3] == ["wording", "figure", "negation"]
    assert Counter(kinds) == {"wording": 14, "figure": 5, "negation": 1}


def test_a_template_that_fills_the_feed_gets_its_share_of_the_questions(tmp_path):
    variants = [{"site": "one", "text": TEXT.replace("350", str(n))} for n in range(400, 500)]
    tune(tmp_path, save(tmp_path, lines(feed(figure=25) + variants)), "--scope", "site")
    assert 12 <= sum(not pair["event"]["title"] for pair in asked(tmp_path)) < 20


def test_a_pair_that_shares_only_boilerplate_is_asked_about_once(tmp_path):
    pair = [each for each in STORIES if "courier" in each["id"]]
    events = [each | {"site": site} for site in range(3) for each in pair]
    tune(tmp_path, save(tmp_path, lines(events)), "--scope", "site")
    assert [each["event"]["title"] for each in asked(tmp_path)] == [pair[1]["title"]]


def test_a_sample_without_doubtful_pairs_has_no_questions(tmp_path):
    tune(tmp_path, save(tmp_path, lines([{"text": TEXT}, {"text": TEXT.upper()}])))
    assert "There is nothing to ask" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("markup", "ending"),
    [
        ("auto", ""),
        ("none", " Write <b>bold</b> as &lt;b&gt; &copy; \u202e\x1b </script>"),
        ("html", ' <p>Write &lt;b&gt;bold&lt;/b&gt; <img src="https://p.example/a.png?a=1&b=2">'),
    ],
)
def test_default_settings_read_a_saved_pair_as_the_feed_was_read(tmp_path, markup, ending):
    events = [
        {"post": {"head": "Q&amp;A", "words": each["text"] + ending}} for each in feed(figure=1)
    ]
    reading = {"title": "post.head", "text": ("post.words",), "markup": markup}
    flags = "--title", "post.head", "--text", "post.words", "--markup", markup
    tune(tmp_path, save(tmp_path, lines(events)), *flags)

    def read(values, **settings):
        records = [Record(json.dumps(value).encode(), "", 0) for value in values]
        found = Decoder(EngineSettings(**settings)).decode(records)
        return [(event.title, event.text, event.links) for event in found]

    [pair] = asked(tmp_path)
    assert read([pair["original"], pair["event"]]) == read(events, **reading)


@pytest.fixture
def page(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, lines(feed(wording=30, figure=10)))
    tune(tmp_path, "news.jsonl", "--scope", "site", "--allow", "figure")
    with browser.new_context(offline=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        yield page
    assert errors == []


def saved(page, press):
    with page.expect_download() as download:
        press()
    download.value.save_as(download.value.suggested_filename)
    return [json.loads(line) for line in download.value.path().read_bytes().splitlines()]


def test_twenty_answers_by_keyboard_give_settings_that_fit_the_feed(page, tmp_path):
    for number in range(1, 21):
        expect(page.get_by_role("status")).to_have_text(f"Pair {number} of 20")
        is_wording = "carry → hold" in " ".join(page.inner_text(".question:visible").split())
        page.keyboard.press("c" if is_wording else "d")
        if number == 7:
            page.keyboard.press("Space")  # scrolls
            page.reload()
    answers = saved(page, lambda: page.keyboard.press("Enter"))
    assert Counter((kind_of(each), each["label"]) for each in answers) == {
        ("wording", "copy"): 15,
        ("figure", "distinct"): 5,
    }

    learn, again = map(shlex.split, page.locator("#next-steps .command:visible").all_inner_texts())
    learned = run(*learn[1 : learn.index(">")])
    assert learned.exit_code == 0, learned.output
    (tmp_path / learn[-1]).write_text(learned.stdout)
    after = step(tune(tmp_path, *again[2:]), 0.7)
    assert (after["near"], after["differs"]) == (30, {"figure": 10})


def test_an_answer_can_be_skipped_changed_and_forgotten(page):
    def button(name):
        return page.get_by_role("button", name=name)

    status = page.get_by_role("status")
    expect(button("Save")).to_be_disabled()
    button("Copy").dblclick()
    expect(status).to_have_text("Pair 2 of 20")
    button("Skip").click()
    button("Back").click()
    button("Back").click()
    expect(status).to_have_text("Pair 1 of 20: you chose copy")
    button("Distinct").click()
    page.get_by_role("slider").press("c")
    page.reload()
    expect(status).to_have_text("Pair 3 of 20")

    assert [each["label"] for each in saved(page, button("Save").click)] == ["distinct"]
    expect(status).to_have_text("Pair 3 of 20")
    button("Forget").click()
    page.reload()
    expect(status).to_have_text("Pair 1 of 20")
