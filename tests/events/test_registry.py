import base64
import json
import logging
import random
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from confluent_kafka.schema_registry import header_schema_id_serializer
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from firstcopy.errors import SettingsError
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record, Stopped
from firstcopy.settings.engine import EngineSettings
from tests.events.helpers import STORY, record
from tests.events.registry_server import RegistryServer
from tests.events.test_fuzz import assert_usable, mutated
from tests.support.processes import free_port, wait_for
from tests.support.tools import require

MOMENT = 1_709_649_000_000


def decoder(url, stopping=None, **settings):
    return Decoder(EngineSettings(format="registry", schema_registry=url, **settings), stopping)


def read(registry, *values, **settings):
    return decoder(registry.url, **settings).decode([record(value) for value in values])


def framed(registry, schema, payload, **parts):
    number = registry.register("news-value", {"schema": json.dumps(schema), **parts})["id"]
    return b"\0" + number.to_bytes(4) + payload


@contextmanager
def decoding(url, value, **settings):
    stopping = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(decoder(url, stopping, **settings).decode, [record(value)])
        finally:
            stopping.set()


def test_avro(registry, write):
    value = write.avro(
        {"id": 7, "title": "Ferries", "body": ["one", "two"], "at": MOMENT},
        id="long",
        title=["null", "string"],
        body={"type": "array", "items": "string"},
        at={"type": "long", "logicalType": "timestamp-millis"},
    )
    [event] = read(registry, value, time="at")
    assert (event.id, event.title, event.text, event.time) == ("7", "Ferries", "one\n\ntwo", MOMENT)


def test_an_avro_string_is_the_text(registry):
    assert read(registry, framed(registry, "string", b"\x06one"))[0].text == "one"


def test_one_id_names_another_schema_in_each_context(registry):
    registry.register("notes-value", {"schema": '"bytes"'})
    registry.register(":.east:news-value", {"schema": '"string"'})
    records = [
        Record(b"\0\0\0\0\1\x06one", f"{topic}:0", 0) for topic in ("news", "notes", "other")
    ]
    assert decoder(registry.url).decode(records).texts == ["one", "\x06one", "\x06one"]


def test_a_registry_that_does_not_compile_protobuf_is_named_as_the_cause(registry, write):
    value, registry.compiles = write.protobuf({"body": ["one"]}), False
    [event] = read(registry, value)
    assert "the Schema Registry's schema 2 cannot be used: it came as .proto text" in event.error


def test_an_avro_schema_that_refers_to_another(registry):
    lead = {"type": "record", "name": "Lead", "fields": [{"name": "words", "type": "string"}]}
    registry.register("lead", {"schema": json.dumps(lead)})
    schema = {"type": "record", "name": "Article", "fields": [{"name": "lead", "type": "Lead"}]}
    references = [{"name": "Lead", "subject": "lead", "version": 1}]
    value = framed(registry, schema, b"\x06one", references=references)
    assert read(registry, value, text="lead.words")[0].text == "one"


def test_protobuf_with_nesting_imports_and_several_messages(registry, write):
    article = {
        "id": 2**60,
        "body": ["one", "two"],
        "at": datetime.fromtimestamp(MOMENT / 1000, UTC).isoformat(),
        "byline": {"site_name": "estuary"},
        "tags": {"headline": "Ferries"},
    }
    values = write.protobuf(article), write.protobuf({"content": "b25l"}, "news.Note")
    event, note = read(
        registry, *values, time="at", scope="byline.site_name", title="tags.headline"
    )
    assert (event.id, event.title, event.text) == (str(2**60), "Ferries", "one\n\ntwo")
    assert (event.time, event.scope) == (MOMENT, "estuary")
    assert note.text == "one"


def test_an_unset_protobuf_id_is_none_but_an_enum_has_its_first_value(registry, write):
    values = [write.protobuf({"body": ["x"], "language": language}) for language in ("EN", "FR")]
    events = read(registry, *values, scope="language")
    assert [(event.id, event.scope) for event in events] == [(None, "EN"), (None, "FR")]


def test_schemas_and_formats_change_in_mid_stream_and_each_is_fetched_once(registry, write):
    values = [
        write.avro({"id": "1", "text": STORY}),
        write.avro({"desk": "city", "id": "2", "body": STORY}),
        write.json({"id": 3, "content": STORY}),
    ]
    registry.requests = 0
    events = read(registry, *values * 20)
    assert [(event.id, event.text) for event in events] == [(n, STORY) for n in "123"] * 20
    assert registry.requests == 3


def test_a_schema_named_in_a_header(registry, write):
    headers = []
    value = write.avro(
        {"text": "one"}, headers, {"schema.id.serializer": header_schema_id_serializer}
    )
    assert value == b"\x06one"
    assert decoder(registry.url).decode([record(value, headers=headers)])[0].text == "one"


def test_bad_records_are_dead_letters_and_the_rest_go_on(registry, write):
    good, unknown = write.avro({"text": STORY}), b"\0\0\0\0\x63\x06one"
    link = {
        "type": "record",
        "name": "Link",
        "fields": [{"name": "next", "type": ["null", "Link"]}],
    }
    deep = framed(registry, link, b"\2" * 1_000_000 + b"\0")
    registry.requests = 0
    events = read(registry, b'{"text": "x"}', good[:-9], deep, *[unknown] * 50, good)
    assert "names no schema" in events[0].error
    assert "not valid Avro for schema 1" in events[1].error
    assert events[2].error == "nested too deeply"
    assert {event.error for event in events[3:-1]} == {"the Schema Registry has no schema 99"}
    assert events[-1].text == STORY
    assert registry.requests < 10


def test_a_schema_that_reaches_this_replica_a_moment_late(registry, write):
    value = write.avro({"text": STORY})
    late, registry.requests = registry.schemas.pop(), 0
    find = registry.find

    def find_then_catch_up(*request):
        answer = find(*request)
        registry.schemas = [late]
        return answer

    registry.find = find_then_catch_up
    assert read(registry, value)[0].text == STORY
    assert registry.requests == 2


@pytest.mark.parametrize("failure", [500, 429, 403, 404, "hang up"])
def test_an_outage_is_waited_out(registry, write, failure):
    value = write.protobuf({"body": [STORY]})
    registry.failure, registry.requests = failure, 0
    with decoding(registry.url, value) as result:
        wait_for(lambda: registry.requests >= 2, "a second try", 30)
        assert not result.done()
        registry.failure = None
        assert result.result(60)[0].text == STORY


def test_a_request_to_stop_ends_the_wait(caplog):
    with decoding(f"http://127.0.0.1:{free_port()}", b"\0\0\0\0\1\x06one") as result:
        wait_for(lambda: "Connection refused" in caplog.text, "a warning", 30)
    assert isinstance(result.exception(), Stopped)


@pytest.mark.parametrize("in_url", [True, False])
def test_wrong_credentials_are_named_waited_out_and_never_shown(registry, write, caplog, in_url):
    value = write.avro({"text": STORY})
    caplog.set_level(logging.DEBUG)
    registry.credentials = "desk:another"
    url = registry.url.replace("//", "//desk:s3cret%2F@") if in_url else registry.url
    options = {} if in_url else {"basic.auth.user.info": "desk:s3cret/"}
    with decoding(url, value, schema_registry_option=options) as result:
        wait_for(lambda: "refused the credentials" in caplog.text, "a warning", 30)
        registry.credentials = "desk:s3cret/"
        assert result.result(60)[0].text == STORY
    assert "s3cret" not in caplog.text


def test_mutual_tls(tmp_path, caplog):
    certificate, key = str(tmp_path / "certificate.pem"), str(tmp_path / "key.pem")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [require("openssl"), *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_cert_chain(certificate, key)
    options = {
        "ssl.ca.location": certificate,
        "ssl.certificate.location": certificate,
        "ssl.key.location": key,
        "timeout": "30",
    }
    with RegistryServer(tls) as registry:
        value = framed(registry, "string", b"\x06one")
        with decoding(registry.url, value):
            wait_for(lambda: "CERTIFICATE_VERIFY_FAILED" in caplog.text, "a warning", 30)
        with decoding(registry.url, value, schema_registry_option=options) as result:
            assert result.result(60)[0].text == "one"


@pytest.mark.parametrize(
    ("option", "message"),
    [("basic.auth.userinfo", "Unrecognized properties"), ("timeout", "must be a number")],
)
def test_a_wrong_option_is_refused_at_the_start(registry, option, message):
    with pytest.raises(SettingsError, match=message) as refusal:
        decoder(registry.url, schema_registry_option={option: "desk:s3cret"})
    assert "s3cret" not in str(refusal.value)


def test_damaged_payloads(registry, write):
    rng = random.Random(3)
    samples = [
        write.avro(
            {"id": 7, "body": ["one", "two"]}, id="long", body={"type": "array", "items": "string"}
        ),
        write.protobuf(
            {"id": 7, "body": ["one"], "at": "2024-03-05T14:30:00Z", "tags": {"a": "b"}}
        ),
        write.json({"id": 7, "text": "one"}),
    ]
    values = [sample[:5] + mutated(sample[5:], rng) for sample in samples for _ in range(700)]
    events = read(registry, *values, time="at")
    assert_usable(events)
    assert 100 < sum(event.error is None for event in events) < 2000


def avro(registry, **fields):
    """Each field is its declaration and its encoded value. A text follows them."""
    declared = [{"name": name, **field} for name, (field, _) in fields.items()]
    declared.append({"name": "text", "type": "string"})
    payload = b"".join(encoded for _, encoded in fields.values()) + b"\x06one"
    return framed(registry, {"type": "record", "name": "Row", "fields": declared}, payload)


def logical(kind, name):
    return {"type": {"type": kind, "logicalType": name}}


@pytest.mark.parametrize(
    "field",
    [
        ({"type": "string", "default": None}, b"\x02a"),
        ({"type": ["null", "long"], "default": "null"}, b"\0"),
        (logical("long", "timestamp-millis"), b"\xfe" + b"\xff" * 8 + b"\1"),
        (logical("int", "date"), b"\xfe\xff\xff\xff\x0f"),
        (logical("int", "time-millis"), b"\xfe\xff\xff\xff\x0f"),
        (logical("string", "uuid"), b"\x02a"),
        (logical("bytes", "decimal"), b"\x02a"),
        ({"type": {"type": "array", "items": logical("string", "uuid")["type"]}}, b"\2\2a\0"),
    ],
)
def test_an_odd_avro_field_matters_only_if_it_is_read(registry, field):
    value = avro(registry, odd=field)
    assert read(registry, value)[0].text == "one"
    if field[1] != b"\0":
        assert "the time" in read(registry, value, time="odd")[0].error


def test_avro_logical_types_are_read_beside_one_that_is_out_of_range(registry):
    value = avro(
        registry,
        odd=(logical("string", "uuid"), b"\0"),
        id=(logical("string", "uuid"), b"\x40" + b"A" * 32),
        at=(logical("int", "date"), b"\2"),
    )
    [event] = read(registry, value, time="at")
    assert (event.id, event.time) == ("aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa", 86_400_000)


def test_an_avro_union_of_references_that_share_one(registry):
    def refer(*names):
        return [{"name": name, "subject": name, "version": 1} for name in names]

    for name, field, kind in ("Lead", "words", "string"), ("A", "a", "Lead"), ("B", "b", "Lead"):
        schema = {"type": "record", "name": name, "fields": [{"name": field, "type": kind}]}
        references = refer("Lead") if kind == "Lead" else []
        registry.register(name, {"schema": json.dumps(schema), "references": references})
    value = framed(registry, ["A", "B"], b"\2\x06one", references=refer("A", "B"))
    assert read(registry, value, text="b.words")[0].text == "one"


def test_avro_bytes_have_no_length(registry):
    assert read(registry, framed(registry, "bytes", b"one"))[0].text == "one"


@pytest.mark.parametrize(
    ("path", "kind", "encoded"),
    [
        ("google/type/decimal.proto", "google.type.Decimal", b"\x0a\x011"),
        ("google/type/interval.proto", "google.type.Interval", b""),
        ("google/type/phone_number.proto", "google.type.PhoneNumber", b""),
        ("confluent/type/decimal.proto", "confluent.type.Decimal", b""),
        ("confluent/meta.proto", "confluent.Meta", b""),
        (
            "google/protobuf/timestamp.proto",
            "google.protobuf.Timestamp",
            b"\x08" + b"\xff" * 8 + b"\1",
        ),
    ],
)
def test_protobuf_that_imports_a_built_in_file(registry, path, kind, encoded):
    source = f"""syntax: "proto3" dependency: "{path}" message_type {{ name: "Row"
        field {{ name: "text" number: 1 type: TYPE_STRING }}
        field {{ name: "odd" number: 2 type_name: ".{kind}" }} }}"""
    compiled = text_format.Parse(source, FileDescriptorProto()).SerializeToString()
    schema = {"schema": base64.b64encode(compiled).decode(), "schemaType": "PROTOBUF"}
    number = registry.register("news-value", schema)["id"]
    value = b"\0" + number.to_bytes(4) + b"\0\x0a\x03one\x12" + bytes([len(encoded)]) + encoded
    [event] = read(registry, value)
    assert (event.error, event.text) == (None, "one")


@pytest.mark.parametrize("unframed", [b"\0\xcc\x03a story", b"\1" + STORY.encode()])
def test_an_unframed_value_is_a_dead_letter_where_the_registry_says_a_plain_404(registry, unframed):
    find = registry.find

    def find_as_an_older_registry(path, *query):
        known = path[1] == "ids" and int(path[2]) < 2**31
        return find(path if known else [], *query)

    registry.find = find_as_an_older_registry
    with decoding(registry.url, unframed) as result:
        assert "no schema" in result.result(20)[0].error


def test_a_guid_is_not_given_up_on_while_a_proxy_answers_404(registry, write):
    value = b"\1" + (1).to_bytes(16) + write.avro({"text": STORY})[5:]
    registry.failure, registry.requests = 404, 0
    with decoding(registry.url, value) as result:
        wait_for(lambda: registry.requests >= 5, "a third try", 30)
        registry.failure = None
        assert result.result(60)[0].text == STORY
