"""What a browser does to forms: Back, reload, a double click, the keyboard, and a lost session."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.lineage.helpers import Files, copy, story
from tests.support.processes import wait_for
from tests.web.pages.browser import browser  # noqa: F401
from tests.web.review.browsing import answered, tab_to
from tests.web.review.proxy import behind_proxy
from tests.web.review.server import TOKEN


def pairs(*seeds):
    """Stories, each with a copy that is headed `Story SEED`."""
    return [story(n, f"{id}-{n}", title=f"Story {n}") for n in seeds for id in ("story", "copy")]


def ticked(page):
    boxes = page.locator(".item :checked")
    return boxes.evaluate_all("boxes => boxes.map(box => box.getAttribute('aria-label'))")


def asked(server):
    return sorted((each["action"], each["id"]) for each in server.json("/v1/actions")["actions"])


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_back_and_reload_never_tick_what_nobody_chose(stream, review, visit):
    run = stream()
    run.send(*pairs(1, 2, 3, 4))
    server = review(run)
    page = visit(server)
    for seed, come_back in ((5, page.go_back), (6, page.reload)):
        page.get_by_label("Select Story 2").check()
        page.get_by_label("Select Story 3").check()
        if come_back == page.go_back:
            page.get_by_role("link", name="Actions").click()
            expect(page.get_by_role("heading", level=1)).to_have_text("Actions")
        run.send(*pairs(seed))
        server.wait_for_events(2 * seed)
        come_back()
        expect(page.locator(".item")).to_have_count(seed)
        page.wait_for_load_state()
        assert ticked(page) == []

    page.get_by_label("Select Story 2").check()
    page.get_by_label("Select Story 3").check()
    page.get_by_role("button", name="Release 2 selected").click()
    expect(page.locator(".headline")).to_have_text(["Story 3", "Story 2"])
    assert asked(server) == []
    page.get_by_role("button", name="Release these 2 events").click()
    answered(page, ["Released", "Released"])
    page.reload()
    answered(page, ["Released", "Released"])
    wait_for(lambda: server.counts()["set-aside"] == 4, "the lists to follow", 30)
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing to release")
    page.go_back()
    expect(page.locator(".item h2")).to_have_text([f"Story {n}" for n in (6, 5, 4, 1)])
    assert ticked(page) == []
    assert sorted(each.json["id"] for each in run.released()) == ["copy-2", "copy-3"]


def test_after_back_the_filters_say_what_the_list_shows(review, visit):
    page = visit(review(Files(pairs(1, 2))))
    page.get_by_role("searchbox").fill("copy-1")
    page.get_by_label("Similarity").select_option("100%")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".item")).to_have_count(1)
    page.go_back()
    expect(page.locator(".item")).to_have_count(2)
    page.wait_for_load_state()
    assert page.get_by_role("searchbox").input_value() == ""
    assert page.get_by_label("Similarity").input_value() == ""


def test_behind_a_proxy_with_a_prefix_a_double_click_acts_once(review, visit):
    files = Files(pairs(1, 2))
    server = review(files)
    with behind_proxy(server, "/desk/review") as proxy:
        page = visit(proxy, "/desk/review/event?source=in.jsonl:2")
        page.get_by_role("button", name="Release").dblclick(delay=20)
        answered(page, ["Released"])

        page.get_by_role("link", name="← Set aside").click()
        page.get_by_label("Select Story 2").check()
        page.get_by_role("button", name="Release 1 selected").click()
        # As if the first click had loaded this page, and the second had fallen on its button.
        page.get_by_role("button", name="Release this event").hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        page.get_by_role("link", name="Actions").click()
        wait_for(lambda: asked(server), "the record", 30)
        assert page.url.endswith("/desk/review/actions")
        page.close()
    assert asked(server) == [("release", "copy-1")]
    assert [files.clean.read_text().count(f"copy-{n}") for n in (1, 2)] == [1, 0]


def test_a_form_that_is_sent_twice_has_one_answer(review):
    server = review(Files(pairs(1)))
    form = server.form("/event?source=in.jsonl:2", "release")
    first, second = (server.request("/act", form).headers["location"] for _ in range(2))
    assert first == second


def test_a_form_does_not_act_on_an_event_that_took_its_event_s_place(review):
    server = review(Files(pairs(1)))
    form = server.form("/event?source=in.jsonl:2", "release")
    Files(pairs(2))
    wait_for(lambda: server.ids(list="set-aside") == ["copy-2"], "the second run", 30)
    assert server.request("/act", form).status == 409


def test_enter_on_a_tick_box_leads_on_but_never_acts(review, visit):
    server = review(Files(pairs(*range(1, 51))))
    page = visit(server)
    tab_to(page, page.get_by_label("Select Story 50"))
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Release this event?")
    tab_to(page, page.get_by_role("button", name="Release this event"))

    page.goto("/take-down?source=in.jsonl:1")
    page.locator(".item :checked").first.press("Enter")
    expect(page.locator("button.danger")).to_be_focused()
    assert asked(server) == []


def test_without_scripts_enter_on_a_tick_box_takes_nothing_down(review, visit):
    server = review(Files(pairs(1)))
    page = visit(server, "/take-down?source=in.jsonl:1", java_script_enabled=False)
    page.locator(".item :checked").first.press("Enter")
    page.get_by_role("link", name="Cancel").click()
    assert asked(server) == []


def test_a_request_is_marked_as_waiting_and_its_page_keeps_the_focus(stream, review, visit):
    run = stream()
    run.send(story(1), copy(1, word=story(1)["text"].split()[40].upper()))
    server = review(run)
    run.service.stop()
    page = visit(server, f"/event?source={run.input}:0:1")
    page.get_by_role("button", name="Release").click()
    answered(page, ["Waiting"])
    link = page.get_by_role("link", name="All actions")
    link.focus()
    wait_for(lambda: asked(server), "the request", 30)
    for path in ("/set-aside", f"/event?source={run.input}:0:1"):
        shown = server.request(path).text
        assert ("Waiting to be released" in shown, 'name="source"' in shown) == (True, False)

    started = datetime.now(UTC)
    run.service.start()
    answered(page, ["Released"])
    assert link.evaluate("link => link === document.activeElement")
    [action] = server.json("/v1/actions")["actions"]
    assert datetime.fromisoformat(action["time"]) < started
    assert datetime.fromisoformat(action["answered"]) > started


def test_a_login_after_the_session_has_ended_returns_to_the_form(review, visit):
    server = review(Files(pairs(1)))
    page = visit(server, "/take-down?source=in.jsonl:1", expecting="401")
    page.context.clear_cookies()
    page.locator("button.danger").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Take down")
    assert asked(server) == []
