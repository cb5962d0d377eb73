"""The scanner against msgspec: a wrong field would be a wrong verdict."""

import json
import random

import msgspec
import pytest

from firstcopy.events.decoder import Decoder
from firstcopy.events.markup import read_markup
from firstcopy.events.scanner import Scanner
from firstcopy.kernels.strings import ByteStrings
from firstcopy.settings.engine import EngineSettings
from tests.events.helpers import record
from tests.signing.twins import awkward_text

NAMES = ["id", "text", "títle"]
DAMAGE = [
    *(bytes([byte]) for byte in b'"\\{}[]:,0-+.eEun \t\r\n\0\x1f\x7f\x80\xbf\xc0\xc2\xe0\xed\xf4'),
    *[b"", b"", b"null", b"true", b"NaN", b"\\u", b"\\ud83d", b"\\ude00", b"\\u0000", b"\\x"],
    *[b"\xed\xa0\x80", b"\xe0\x9f\xbf", b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xef\xbb\xbf"],
    *[b'"id":', b'"\\u0069d":7,', b'"text":"again",', b'"text":null,', b"1e5", b"-0", b"01"],
]


def random_value(rng, depth=0):
    match rng.randrange(8 if depth < 3 else 6):
        case 0:
            return rng.choice([None, True, False, 0, -1, 17, 10**17, 10**18, 2**70, 1.5, 1e-30])
        case 1:
            return 'a "quoted" \\ word/\b\f\t' * rng.randrange(8)
        case 6:
            return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
        case 7:
            return random_object(rng, depth + 1)
    return awkward_text(rng, rng.choice([4, 100]))


def random_object(rng, depth=0):
    names = rng.sample([*NAMES, "other", "", "i", "idx"], rng.randrange(5))
    return {name: random_value(rng, depth) for name in names}


def random_json(rng):
    style = rng.choice([{}, {"separators": (",", ":")}, {"indent": "\t"}])
    written = json.dumps(random_object(rng), ensure_ascii=rng.random() < 0.5, **style)
    value = bytearray(written.encode(errors="surrogatepass"))
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        at = rng.choice([rng.randrange(len(value) + 1), len(value), max(len(value) - 1, 0)])
        value[at : at + rng.choice([0, 1, 1, 1000])] = rng.choice(DAMAGE)
    return bytes(value)


def scan(values):
    columns, declined = Scanner(NAMES).scan(ByteStrings.of(values))
    return list(zip(*columns, strict=True)), declined


@pytest.mark.parametrize("seed", range(3))
def test_what_it_takes_is_what_msgspec_reads(seed):
    rng = random.Random(seed)
    values = [random_json(rng) for _ in range(8000)]
    rows, declined = scan(values)
    assert 0.2 < len(declined) / len(values) < 0.8
    for at in set(range(len(values))) - set(declined):
        values[at].decode()
        parts = msgspec.json.decode(values[at], type=dict[str, msgspec.Raw])
        fields = (msgspec.json.decode(parts.get(name, "null")) for name in NAMES)
        assert rows[at] == tuple(str(one) if type(one) is int else one for one in fields)
    assert all(rows[at] == (None,) * len(NAMES) for at in declined)


def test_a_value_reads_nothing_of_its_neighbours():
    value = json.dumps({"id": 12, "text": "é😀" * 40, "x": [1.5, {"y": None}]}).encode()
    whole = ByteStrings.of([value])
    [[start, end]] = whole.spans
    for cut in range(start, end):
        spans = whole.spans.copy()
        spans[0, 1] = cut
        for data in (whole.data, whole.data[:cut]):
            assert Scanner(NAMES).scan(ByteStrings(data, spans))[1] == [0]


@pytest.mark.parametrize("ascii_only", [True, False])
def test_it_takes_the_usual_records(ascii_only):
    event = {"id": 7, "tags": ["a", {"text": 1.5e9}], "text": 'Привет,\n"東京" 😀', "live": True}
    value = json.dumps(event, ensure_ascii=ascii_only).encode()
    assert scan([value, None, b" {} "]) == ([("7", event["text"], None), *[(None,) * 3] * 2], [])


def test_the_quick_test_for_markup_misses_none():
    rng = random.Random(0)
    pieces = [*"<<>/!&;# pPabx", "br", "BR", "html", "İmg", "div", "id=", "eacute", "38", "[CDATA["]
    marked, decoder = 0, Decoder(EngineSettings())
    for _ in range(40_000):
        text = "".join(rng.choices(pieces, k=rng.randrange(2, 7)))
        if read_markup(text, forced=False).text != text:
            marked += 1
            assert decoder.decode([record({"text": text})])[0].text != text
    assert marked > 20
