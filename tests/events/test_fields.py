import json
import time

import pytest

from firstcopy.events.decoder import Decoder
from firstcopy.events.formats import MAX_DEPTH
from firstcopy.settings.engine import EngineSettings
from tests.events.helpers import STORY, decode, record


def test_the_default_fields():
    event = decode({"content": "c", "id": "a1", "title": "T", "text": "a", "body": "b", "x": 1})
    assert (event.id, event.title, event.text) == ("a1", "T", "a\n\nb\n\nc")
    assert (event.scope, event.error) == ("", None)


@pytest.mark.parametrize(
    ("value", "path", "text"),
    [
        ({"a": {"b": {"c": "deep"}}}, "a.b.c", "deep"),
        ({"a.b": "flat"}, "a.b", "flat"),
        ({"a": {"b.c": "partly flat"}}, "a.b.c", "partly flat"),
        ({"a": ["one", None, ["two"]]}, "a", "one\n\ntwo"),
        ({"a": [{"t": "one"}, {"image": "x"}, {"t": "two"}]}, "a.t", "one\n\ntwo"),
        ({"a": [{"t": "one"}, {"t": "two"}]}, "a.1.t", "two"),
        ({"a": [{"t": "one"}]}, "a.1.t", ""),
        ({"a": {"0": "named by a digit"}}, "a.0", "named by a digit"),
        ({"a": json.dumps({"b": "JSON in a string"})}, "a.b", "JSON in a string"),
        ({"a": "{not JSON"}, "a.b", ""),
        ({"a": 5}, "a.b", ""),
        ({"a": 1984}, "a", "1984"),
        ({"a": True}, "a", ""),
        ({"@body": "JSON-LD"}, "@body", "JSON-LD"),
        ({'sa"y': "quoted"}, 'sa"y', "quoted"),
        ({"正文": "文字"}, "正文", "文字"),
    ],
)
def test_paths(value, path, text):
    event = decode(value, text=path)
    assert (event.text, event.error) == (text, None)


def chat(*parts):
    turns = [{"role": "user", "content": list(parts)}, {"role": "assistant", "content": "Sorry."}]
    return {"messages": turns}


@pytest.mark.parametrize("path", ["messages.content", "messages"])
def test_the_parts_of_a_turn_are_read(path):
    result = {"type": "tool_result", "content": [{"type": "text", "text": "Rain."}]}
    event = decode(chat({"type": "text", "text": "Weather?"}, result), text=path)
    assert (event.text, event.links) == ("Weather?\n\nRain.\n\nSorry.", ())


def test_a_part_without_text_counts_as_a_link():
    def links(url, **nulls):
        picture = {"type": "image_url", "image_url": {"url": url}, **nulls}
        event = decode(chat({"text": "What is this?"}, picture), text="messages.content")
        assert event.text == "What is this?\n\nSorry."
        return event.links

    assert links("heron.jpg") == links("heron.jpg", text=None) != links("otter.jpg")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ('"7"', "7"),
        ("7", "7"),
        ("7.0", "7"),
        ("0", "0"),
        ("7.5", "7.5"),
        ("123456789012345678901234567891", "123456789012345678901234567891"),
        ('{"b": 1, "a": "x"}', '{"a":"x","b":1}'),
        ('""', None),
        ("null", None),
        ("{}", None),
    ],
)
def test_ids_and_scopes_of_any_type(written, read):
    event = decode(f'{{"id": {written}, "site": {written}, "text": "x"}}', scope="site")
    assert (event.id, event.scope) == (read, read)


def test_a_scope_is_the_same_however_it_was_typed_but_keeps_its_case():
    sites = ["Forêt", " Fore\u0302t ", "forêt", " "]
    scopes = [decode({"site": site}, scope="site").scope for site in sites]
    assert scopes == ["Forêt", "Forêt", "forêt", None]


def test_one_field_may_have_two_roles():
    event = decode({"url": "u", "title": "T"}, id="url", scope="url", text="title")
    assert (event.id, event.scope, event.title, event.text) == ("u", "u", "", "T")


def test_a_field_can_be_switched_off():
    event = decode({"id": "a", "title": "T", "text": "x", "": "?"}, id="", title="")
    assert (event.id, event.title, event.text) == (None, "", "x")


def test_key_and_headers():
    headers = [("site", b"first"), ("site", b"last"), ("at", b"1700000000")]
    fields = {"id": "@key", "scope": "@header.site", "time": "@header.at"}
    event = decode({"id": "no", "text": "x"}, key=b"k1", headers=headers, **fields)
    assert (event.id, event.scope, event.time) == ("k1", "last", 1_700_000_000_000)
    bare = decode({"text": "x"}, timestamp=5, **fields)
    assert (bare.id, bare.scope, bare.time) == (None, None, 5)


@pytest.mark.parametrize(
    ("key", "name"), [("é1".encode(), "é1"), (b"\0\0\0\7", "0x00000007"), (b"\xff", "0xff")]
)
def test_a_tombstone_spells_its_key_as_the_event_did(key, name):
    assert decode({"text": "x"}, key=key, id="@key").id == decode(None, key=key).id == name


def test_scope_without_decoding():
    unreadable = record(b"\xff", key=b"north")
    by_key = Decoder(EngineSettings(scope="@key"))
    assert by_key.scope_before_decoding
    assert by_key.scope_of(unreadable) == by_key.decode([unreadable])[0].scope == "north"
    assert not Decoder(EngineSettings(scope="site")).scope_before_decoding


@pytest.mark.parametrize("absent", [{}, {"at": None}, {"at": " "}])
def test_a_missing_time_is_the_timestamp_and_failing_that_now(absent):
    assert decode({"text": "x"} | absent, time="at", timestamp=0).time == 0
    before = int(time.time() * 1000)
    assert before <= decode({"text": "x"} | absent, time="at").time <= time.time() * 1000


@pytest.mark.parametrize(
    "story",
    [
        {"description": STORY},
        {"text": "", "html": STORY},
        {"text": None, "article": {"lead": STORY}},
        {"content": {"rendered": "Short."}},
        {"content": [{"type": "paragraph", "value": "Short."}]},
        {"text": '<p><img src="heron.jpg"></p>'},
        {"summary": "港务局将在今年冬天疏浚北部航道以便大型渡轮在低潮时停靠"},
    ],
)
def test_a_story_that_cannot_be_seen_is_not_judged_by_its_title(story):
    event = decode({"title": "Morning briefing"} | story)
    assert (event.title, event.text, event.error) == ("", "", None)


@pytest.mark.parametrize("rest", [{}, {"text": ""}, {"text": None, "url": "https://a.example/b"}])
def test_a_title_is_enough_when_it_is_all_there_is(rest):
    assert decode({"title": STORY} | rest).title == STORY


def test_plain_text():
    event = decode('\ufeff{"text": "not parsed"}', format="text", key=b"k", id="@key")
    assert (event.id, event.text) == ("k", '{"text": "not parsed"}')
    assert "not UTF-8 (byte 4)" in decode(b"caf\xe9", format="text").error


def test_half_an_emoji_and_a_byte_order_mark_lose_nothing():
    event = decode(b'\xef\xbb\xbf{"text": "\\ud83d\\ude00 cut \\ud83d \\\\ud83d"}')
    assert event.text == "😀 cut \ufffd \\ud83d"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"", "empty"),
        (b'{"text": "cut', "ends too soon"),
        (b'{"text": "a"},', "nothing after it"),
        (b'{"text": "a", "score": nan}', "not valid JSON"),
        (b"{'text': 'a'}", "not valid JSON"),
        (b'{"text": "caf\xe9"}', "not UTF-8 (byte 14)"),
        (b'[{"text": "a"}]', "an array, not an object"),
        (b"[", "an array, not an object"),
        (b"{", "an object over several lines"),
        (b'{"text": "a"}\r{"text": "b"}\r', "CR alone"),
        (b"null", "not an object"),
        (b"Just a sentence.", "--format text"),
        (b"```json", "a comment or a code fence"),
        (b"// exported on Monday", "a comment or a code fence"),
        (b"\0\0\0\0\1\x02a", "--format registry"),
    ],
)
def test_what_is_unreadable_says_why(value, cause):
    event = decode(value)
    assert cause in event.error
    assert event.text == ""


def test_the_size_limit():
    value = b'{"text": "%b"}' % (b"a" * 1012)
    assert decode(value, max_event_size="1KiB").error is None
    assert decode(value + b" ", max_event_size="1KiB").error == (
        "larger than --max-event-size (1 KiB)"
    )


@pytest.mark.parametrize("field", ["text", "unread"])
def test_the_nesting_limit(field):
    def nested(depth):
        return f'{{"{field}": {"[" * (depth - 1)}"x"{"]" * (depth - 1)}}}'

    assert decode(nested(MAX_DEPTH)).error is None
    assert "nested more than 128" in decode(nested(MAX_DEPTH + 1)).error
    assert "nested more than 128" in decode(nested(1_000_000)).error


def test_brackets_in_text_and_wide_lists_are_not_nesting():
    event = decode({"text": '\\"[{' * 500, "tags": [{"a": []}] * 500})
    assert (event.text, event.error) == ('\\"[{' * 500, None)


def message(values, **settings):
    return Decoder(EngineSettings(**settings)).no_text_message([record(v) for v in values])


def test_the_message_for_a_wrong_setting():
    assert message([{"headline": "a", "html": "b"}] * 500) == (
        "no text in any of 500 events: looked for text, body, content; "
        "they have headline, html. Set --text."
    )
    assert "they have a.b.c, \\x1b[2J." in message([{"a": {"b": [{"c": "x"}]}, "\x1b[2J": 1}])
    assert "looked for site; they have text. Set --scope" in message([{"text": "a"}], scope="site")
    assert "2 could not be read. news:0:7: not a JSON object" in message(["one", "two"])
