"""JSON as Python writes it, and JSON that was encoded twice."""

import json
from math import inf, nan

import pytest

from tests.events.helpers import decode
from tests.lineage.helpers import Files, copy, story


def test_nan_and_infinity_are_null():
    text = 'NaN, "Infinity" and \\'
    value = {"id": nan, "title": nan, "at": -inf, "scores": [inf], "text": text}
    event = decode(value, time="at", timestamp=5)
    assert (event.id, event.title, event.time, event.text) == (None, "", 5, text)
    assert decode({"after": json.dumps(value)}, text="after.text").text == text


def test_a_value_written_as_a_json_string():
    event = decode(json.dumps(json.dumps({"id": 7, "text": "é", "score": nan}, indent=1)))
    assert (event.id, event.text, event.error) == ("7", "é", None)
    assert "not an object" in decode('"Just a sentence."').error
    assert "nested more than" in decode(json.dumps('{"a":' * 500)).error


@pytest.mark.parametrize("write", [lambda event: event | {"score": nan}, json.dumps])
def test_the_tools_read_such_lines_back(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [json.dumps(write(event)).encode() for event in (story(1), copy(1))]
    run = Files(lines)
    assert run.clean.read_bytes().splitlines() == lines[:1]
    assert run.run("audit").exit_code == 0
    assert "near duplicate" in run.run("explain", "copy-1").stdout
    assert run.json("release", "copy-1")["result"] == "released"
    assert run.clean.read_bytes().splitlines() == lines
    assert run.json("audit")["released"] == 1
