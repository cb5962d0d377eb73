"""The example page in Chromium, with the real review server, service and broker."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from types import SimpleNamespace
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests.corpus.tune.helpers import run
from tests.deploy.chart import ROOT
from tests.support.processes import free_port, spawn, wait_for
from tests.support.service import Service
from tests.web.http.replica import STORIES, TOKEN
from tests.web.review.widget.client import MAIN_TOKEN

LINK = "https://news.example/ferries"
MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
FERRY, WIRE, COMET = (STORIES[name] for name in ("ferry-release", "ferry-wire", "comet"))
PUBLISHED = [
    FERRY | {"site": "north", "url": LINK},
    COMET | {"site": "north", "title": MARKUP, "url": "javascript:window.ran = 1"},
    STORIES["bakery-fr"] | {"site": "north"},
    STORIES["buses"] | {"site": "south"},
    # Another article takes from the first, which is edited afterwards.
    FERRY | {"site": "south", "id": "first"},
    FERRY | {"site": "south", "id": "taker", "text": FERRY["text"].replace("48", "84")},
    FERRY | {"site": "south", "id": "first", "text": FERRY["text"].replace("350", "360")},
]
WARNING = f"This looks like “{FERRY['title']}”."
PATIENCE = {"timeout": 60_000}


def answers(address):
    with suppress(OSError), urlopen(address, timeout=10):
        return True


@pytest.fixture(scope="module")
def desk(kafka, tmp_path_factory):
    """One service and review server, and a CMS for each of two sites and for a stranger."""
    directory, topic = tmp_path_factory.mktemp("desk"), kafka.topic()
    kafka.produce(topic, PUBLISHED)
    check, review = (f"127.0.0.1:{free_port()}" for _ in range(2))
    ports = {name: free_port() for name in ("north", "south", "unlisted")}
    pages = {name: f"http://127.0.0.1:{port}" for name, port in ports.items()}
    tokens = {"FIRSTCOPY_CHECK_TOKEN": TOKEN, "FIRSTCOPY_REVIEW_TOKEN": MAIN_TOKEN}
    shared = ["--bootstrap-servers", kafka.bootstrap_servers, "--input", topic]
    shared += ["--scope", "site", "--markup", "none", "--preset", "news"]
    with ExitStack() as stack:

        def start(*arguments, **options):
            command = [sys.executable, *map(str, arguments)]
            process = stack.enter_context(spawn(command, env=os.environ | tokens, **options))
            stack.callback(process.kill)
            return process

        service = Service(directory, *shared, "--check-listen", check, env=tokens).start()
        stack.callback(service.kill)
        service.wait_until_ready()
        kafka.read(f"{topic}.clean", count=len(PUBLISHED))
        own = ["--listen", review, "--check-url", f"http://{check}"]
        own += ["--allow-origin", pages["north"], "--allow-origin", pages["south"]]
        start("-m", "firstcopy", "review", *shared, *own, cwd=directory)
        cms = ROOT / "deploy/example-cms/server.py", "--review", f"http://{review}"
        servers = {
            name: start(
                *cms, "--port", port, "--scope", name.replace("unlisted", "north"),
                stdout=subprocess.PIPE,
            )
            for name, port in ports.items()
        }  # fmt: skip
        for address in (f"http://{review}/readyz", *pages.values()):
            wait_for(lambda address=address: answers(address), address)
        yield SimpleNamespace(
            service=service, pages=pages, servers=servers, settings=shared, review=review
        )


@pytest.fixture
def visit(browser, desk):
    """Opens a site's page. Afterwards, the script must have raised nothing."""
    context, errors = browser.new_context(), []
    context.on("weberror", errors.append)

    def visit(site="north", query="", changes=None):
        """`changes` are replacements in the example's page."""
        page = context.new_page()
        page.checks, page.logged = [], []
        page.on("console", lambda message: page.logged.append(message.text))
        page.on("request", lambda sent: sent.url.endswith("/check") and page.checks.append(sent))
        if not changes:
            page.goto(f"{desk.pages[site]}/{query}")
            return page
        html = context.request.get(desk.pages[site]).text()
        for old, new in changes.items():
            html = html.replace(old, new)
        page.goto(f"{desk.pages[site]}/firstcopy-token")  # for its origin
        page.set_content(html)
        return page

    yield visit
    context.close()
    assert errors == []


def write(page, story):
    page.get_by_label("Headline").fill(story["title"])
    page.get_by_label("Text").fill(story["text"])
    return page.get_by_role("status")


def notices_for(page, story):
    with page.expect_response(lambda answer: answer.url.endswith("/check"), **PATIENCE) as answer:
        write(page, story)
    return answer.value.json()["notices"]


def test_typing_a_copy_brings_the_warning_and_rewriting_it_ends_that(visit):
    page = visit()
    page.clock.install()
    page.reload()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    status = write(page, WIRE)
    for letter in " More follows.":
        page.keyboard.type(letter)
        page.clock.run_for(300)
    assert page.checks == []
    page.clock.resume()

    expect(status).to_have_text(WARNING, **PATIENCE)
    expect(status.get_by_role("link")).to_have_attribute("href", LINK)
    expect(page.get_by_label("Text")).to_be_focused()
    [sent] = page.checks
    assert MAIN_TOKEN not in page.content() + sent.headers["authorization"]
    write(page, {"title": "Bridge reopens", "text": "The old bridge is open again."})
    expect(status).to_be_empty(**PATIENCE)


def test_the_warning_quotes_the_words_that_make_the_difference(visit):
    status = write(visit(), FERRY | {"text": FERRY["text"].replace("48", "84")})
    expect(status).to_contain_text("another figure or date: “84 million”.", **PATIENCE)


def test_an_article_is_no_copy_of_itself(visit):
    assert notices_for(visit(query=f"?id={FERRY['id']}"), WIRE) == []


def test_an_article_is_not_warned_of_a_later_one_that_took_from_it(visit):
    edit = FERRY | {"text": FERRY["text"].replace("48", "49")}
    assert notices_for(visit("south", "?id=first"), edit) == []
    assert len(notices_for(visit("south", "?id=unpublished"), edit)) == 1
    assert len(notices_for(visit("south", "?id=taker"), PUBLISHED[-1])) == 1


def test_another_scopes_token_finds_nothing(visit):
    page = visit("south")
    assert notices_for(page, COMET) == []
    expect(write(page, STORIES["buses"])).to_contain_text("thirty electric buses", **PATIENCE)


def test_a_script_and_a_javascript_link_stay_text(visit):
    page = visit()
    status = write(page, COMET | {"title": MARKUP})
    expect(status).to_have_text(f"This looks like “{MARKUP}”.", **PATIENCE)
    assert status.locator("a, img, script").count() == 0
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize(
    "editor",
    [
        "<div id=body contenteditable>{}</div>",
        "<iframe id=body srcdoc='<body contenteditable>{}'></iframe>",
    ],
)
def test_a_rich_editor_that_comes_later_and_sends_no_events(visit, editor):
    page = visit()
    sentences = WIRE["text"].replace("'", "&#39;").replace(". ", ".</p><p>")
    replace = "(field, html) => { field.nextElementSibling?.remove(); field.outerHTML = html }"
    expect(page.get_by_role("status")).to_be_attached()
    page.get_by_label("Text").evaluate(replace, editor.format(f"<p>{sentences}</p>"))
    expect(page.get_by_role("status")).to_have_text(WARNING, **PATIENCE)


@pytest.mark.parametrize(
    "selectors",
    [
        'data-text="#editor p"',
        'data-text="#editor, #editor p"',
        'data-text="#editor p" data-warning="#editor"',
        'data-text="form p" data-warning="#missing"',
    ],
)
def test_the_warning_stays_out_of_the_article(visit, selectors):
    paragraphs = "<p>" + WIRE["text"].replace(". ", ".</p><p>") + "</p>"
    editor = f"<div id=editor contenteditable>{paragraphs}</div>"
    page = visit(changes={"<button>": f"{editor}<button>", 'data-text="#body"': selectors})
    expect(page.get_by_role("status")).to_have_text(WARNING, **PATIENCE)
    assert page.locator("#editor [role=status]").count() == 0
    sent = page.checks[0].post_data_json["text"]
    assert sent.split() == WIRE["text"].split() == page.locator("#editor").inner_text().split()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"#body" data', '"#nope" data', 'data-text="#nope" matches nothing'),
        ('"#headline" data', '"#nope" data', 'data-title="#nope" matches nothing'),
        ("data-id", 'data-warning="#nope" data-id', 'data-warning="#nope" matches nothing'),
        ('"#body" data', '"#1 >" data', 'data-text="#1 >" is not a CSS selector'),
    ],
)
def test_the_console_names_a_selector_that_is_of_no_use(visit, old, new, words):
    page = visit(changes={old: new})

    def logged():
        page.wait_for_timeout(50)  # Playwright delivers events only during its own calls
        return [line for line in page.logged if words in line]

    assert len(wait_for(logged, "the console", 30)) == 1


def test_the_author_is_told_if_the_review_server_is_down_when_the_page_loads(visit, desk):
    page = visit(changes={desk.review: f"127.0.0.1:{free_port()}"})
    expect(page.locator("body")).to_contain_text("cannot be checked for copies", **PATIENCE)


def test_a_token_that_has_run_out_is_replaced_unnoticed(visit):
    page, stale = visit(), [{"token": "old"}]
    # With `times=1` Playwright would stop intercepting, and may lose sight of the next request.
    page.route(
        "**/firstcopy-token",
        lambda route: route.fulfill(json=stale.pop()) if stale else route.continue_(),
    )
    expect(write(page, WIRE)).to_have_text(WARNING, **PATIENCE)
    assert [request.response().status for request in page.checks] == [401, 200]


def test_a_page_from_another_origin_is_told_nothing(visit):
    expect(write(visit("unlisted"), WIRE)).to_contain_text("could not be checked", **PATIENCE)


def test_of_a_story_that_was_taken_down_nothing_is_shown(visit, desk):
    assert run("block", "bakery-fr", *desk.settings).exit_code == 0
    status = write(visit(), STORIES["bakery-fr"])
    expect(status).to_have_text("This looks like an article that was taken down.", **PATIENCE)


def test_without_the_service_the_author_can_still_publish(visit, desk):
    page = visit()
    desk.service.freeze()
    try:
        expect(write(page, WIRE)).to_contain_text("You can still publish", **PATIENCE)
        page.get_by_role("button", name="Publish").click()
        assert json.loads(desk.servers["north"].stdout.readline())["title"] == WIRE["title"]
    finally:
        desk.service.thaw()
