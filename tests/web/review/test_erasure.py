"""Where else the text of a story may be when it is taken down, and the record of a refusal."""

import json
from itertools import chain

from tests.lineage.helpers import firstcopy, story
from tests.support.cluster import Message
from tests.support.processes import wait_for
from tests.web.review.index import bytes_on_disk

THAI = {"id": "thai", "text": "การท่าเรือสั่งซื้อเรือไฟฟ้าสามลำเพื่อแทนที่เรือดีเซลที่ข้ามอ่าวมาสี่สิบปีแล้ว"}


def broken(event):
    return Message(json.dumps(event | {"id": "cut"}).encode()[:-1])


def test_a_story_s_text_leaves_the_copies_of_a_released_copy_and_the_dead_letters(stream, review):
    run, words = stream("--scope", "site"), story(1)["text"].split()
    first, other = story(1, site="a"), story(2, site="a")
    second = first | {"id": "second", "text": " ".join(words[:70])}
    in_html = first | {"text": "".join(f'<p class="x">{word}</p>\n' for word in words)}
    run.send(first, second, THAI | {"site": "a"}, broken(in_html), broken(THAI), broken(other))
    server = review(run)
    server.act("release", f"{run.input}:0:1")
    run.send(second | {"id": "third"})
    server.wait_for_events(7)
    assert server.json("/v1/events/third")["original_id"] == "second"

    form = server.form(f"/take-down?source={run.input}:0:0&story=1", "block")
    chosen = [value for name, value in form if name == "source"] + [f"{run.input}:0:2"]
    server.act("block", *chosen)
    run.send(broken(first))
    server.wait_for_events(8)
    assert server.ids(q=words[30]) == []
    assert words[30].encode() not in bytes_on_disk(server.database)

    def letters(server):
        return [each["standing"] == "taken_down" for each in server.events(list="dead-letters")]

    assert letters(server) == [True, False, True, True]
    assert letters(review(run, database="rebuilt.sqlite")) == letters(server)
    server.act("lift", chosen[-1])
    wait_for(lambda: letters(server) == [True, False, False, True], "the text to come back", 30)


def test_a_release_that_is_refused_because_of_an_edit_is_on_record(stream, review):
    run = stream()
    run.send(story(1), story(1, "copy"), story(2, "copy"))
    server = review(run)
    assert "It was edited by" in server.act("release", f"{run.input}:0:1")
    wait_for(lambda: "Refused" in server.words("/actions"), "the record", 20)
    assert "It was edited by" in server.words("/actions")
    [action] = run.json("explain", f"{run.input}:0:1")["events"][0]["actions"]
    assert action["result"] == "refused"
    assert run.released() == []


def test_an_erased_scope_is_forgotten_and_may_come_back(stream, review):
    run = stream("--scope", "site", "--time", "at")
    gone = [story(n, f"secret-{n}", site="gone", at="2026-03-01") for n in range(200)]
    staying = [story(1000 + n, site="staying", at="2026-03-01") for n in range(200)]
    twin, letter = gone[0] | {"id": "secret-twin"}, story(500, "secret-x", site="gone", at="never")
    run.send(*chain(*zip(gone, staying, strict=True)), twin, letter)
    server = review(run, "--user-header", "X-User")
    tenant, editor = server.of_scope("gone"), {"X-User": "secret-editor"}
    tenant.act("release", f"{run.input}:0:400", headers=editor)
    tenant.act("block", f"{run.input}:0:2", headers=editor)
    server.act("block", f"{run.input}:0:1")
    wait_for(lambda: tenant.request("/v1/answers").text, "the answer of the release", 30)
    assert len(tenant.ids()) == 202
    assert run.service.metric("firstcopy_overruled_total", match="exact") == 1

    place = "--bootstrap-servers", run.kafka.bootstrap_servers, "--input", run.input
    assert firstcopy("erase", *place, "--scope", "gone").exit_code == 0
    run.send(story(600, "later", site="gone", at="2026-03-01"))

    words = {event["text"].split()[7].encode() for event in (*gone, letter)} | {b"secret-"}
    words -= {word.encode() for event in (*staying, story(600)) for word in event["text"].split()}

    def assert_forgotten(server):
        wait_for(lambda: server.ids(scope="gone") == ["later"], "the erasure", 30)
        stored = bytes_on_disk(server.database)
        assert [word for word in words if len(word) > 6 and word in stored] == []
        assert [each["scope"] for each in server.json("/v1/actions")["actions"]] == ["staying"]
        assert server.request("/v1/answers").text == ""
        assert server.counts() == {"set-aside": 0, "in-doubt": 0, "kept": 201, "dead-letters": 0}
        assert server.ids(q=staying[5]["text"].split()[7]) == [staying[5]["id"]]
        assert server.database.stat().st_mode & 0o077 == 0
        server.close()

    assert_forgotten(server)
    assert_forgotten(review(run))
    assert_forgotten(review(run, database="rebuilt.sqlite"))


def test_an_event_of_an_erased_scope_can_still_be_blocked(stream, review):
    run = stream("--scope", "site")
    run.send(story(1, site="gone"))
    place = "--bootstrap-servers", run.kafka.bootstrap_servers, "--input", run.input
    assert firstcopy("erase", *place, "--scope", "gone").exit_code == 0
    assert run.json("block", "story-1")["result"] == "blocked"
    run.send(story(1, "again", site="gone"))
    server = review(run)
    wait_for(lambda: server.ids() == ["again"], "the copy", 30)
    assert server.json("/v1/events/again")["standing"] == "taken_down"
