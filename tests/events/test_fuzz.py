"""Whatever the bytes, the decoder gives an event or a cause, and agrees with Python's own JSON."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Unreadable
from firstcopy.events.times import parse_time
from firstcopy.settings.engine import EngineSettings
from tests.events.helpers import record

SAMPLE = {
    "id": 7,
    "at": "Tue, 05 Mar 2024 14:30:00 +0100",
    "title": "Café 😀 &amp; <b>bar</b>",
    "text": ["<div><p class='a'>One &#233;</p><script>x</script></div>", "two"],
    "body": {"parts": [{"t": "three"}, '{"t": "four"}']},
}
SPLINTERS = [
    *(bytes([byte]) for byte in b'{}[]",:\\<>&#;/0-e.`\0\xff\xc3 '),
    *(b"\\ud83d", b"\\udc00", b"\\u0000", b"1e999", b"null", b"</p>", b"<!--", b"&#xD800;"),
]


def mutated(value, rng):
    value = bytearray(value)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(value) + 1)
        value[at : at + rng.choice([0, 0, 1, 1, 9])] = rng.choice(SPLINTERS) * rng.choice([0, 1, 3])
    return bytes(value)


def assert_usable(events):
    for event in events:
        for text in (event.id, event.scope, event.title, event.text, event.error):
            (text or "").encode()  # a lone surrogate would fail further on
        assert abs(event.time) < 2**48
        assert not event.error or (event.error.isprintable() and not event.text)


@pytest.mark.parametrize(
    "fields",
    [
        {"time": "at"},
        {"text": "text,body.parts.t", "id": "body", "scope": "text.0", "markup": "html"},
        {"format": "text"},
    ],
)
def test_damaged_events(fields):
    rng, decoder = random.Random(1), Decoder(EngineSettings(**fields))
    samples = [json.dumps(SAMPLE, ensure_ascii=escaped).encode() for escaped in (True, False)]
    records = [record(mutated(rng.choice(samples), rng), timestamp=1) for _ in range(4000)]
    events = decoder.decode(records)
    assert_usable(events)
    assert [event.record for event in events] == records
    assert events[:500] == [decoder.decode([one])[0] for one in records[:500]]
    assert 100 < sum(event.error is None for event in events) < 3900
    assert decoder.no_text_message(records[:200]).isprintable()


def test_damaged_times():
    rng, read = random.Random(2), 0
    samples = [b"2024-03-05T14:30:00.5+01:00", b"Mar 5, 2024 2:30 PM EST", b"25/03/2024 14:30"]
    for _ in range(3000):
        try:
            assert abs(parse_time(mutated(rng.choice(samples), rng))) < 2**48
            read += 1
        except Unreadable:
            pass
    assert 100 < read < 2900


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(text=st.text(), title=st.text(), other=ANY_JSON, escaped=st.booleans())
def test_fields_come_out_as_they_went_in(text, title, other, escaped):
    value = json.dumps({"other": other, "title": title, "text": text}, ensure_ascii=escaped)
    for id_field in ("id", "other.id"):  # with a path, fields are picked in another way
        [event] = Decoder(EngineSettings(markup="none", id=id_field)).decode([record(value)])
        assert (event.title, event.text, event.error) == (title, text, None)
