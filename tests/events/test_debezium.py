import base64
import json

import pytest

from tests.events.helpers import STORY, decode

MARK = "__debezium_unavailable_value"
FIELDS = {"id": "after.id", "title": "after.title", "text": "after.body,after.more"}


@pytest.mark.parametrize("column", ["title", "body", "more"])
@pytest.mark.parametrize(
    "placeholder",
    [
        MARK,
        [MARK],
        base64.b64encode(MARK.encode()).decode(),
        MARK.encode().hex(),
        list(MARK.encode()),
        {MARK: MARK},
        json.dumps({MARK: MARK}, separators=(",", ":")),
    ],
)
def test_an_unchanged_column_withholds_the_text(column, placeholder):
    row = {"id": 1, "title": "Dredging", "body": STORY, "more": "<p>End</p>", column: placeholder}
    event = decode({"after": row}, **FIELDS)
    assert (event.id, event.title, event.text, event.text_withheld) == ("1", "", "", True)


def test_the_placeholder_as_bytes():
    assert decode({}, text="@header.body", headers=[("body", MARK.encode())]).text_withheld


def test_a_field_inside_an_unchanged_json_column():
    fields = {"title": "after.title", "text": "after.document.body"}
    assert decode({"after": {"title": "Dredging", "document": MARK}}, **fields).text_withheld
    assert not decode({"after": None, "before": {"document": MARK}}, **fields).text_withheld


def test_other_columns_and_prose_about_it_withhold_nothing():
    event = decode({"after": {"body": f"Why {MARK}?", "picture": MARK}}, **FIELDS)
    assert (event.text, event.text_withheld) == (f"Why {MARK}?", False)
