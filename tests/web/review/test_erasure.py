"""Where else the text of a story may be when it is taken down, and the record of a refusal."""

import json

from tests.lineage.helpers import story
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
