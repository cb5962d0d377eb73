import json

import pytest

from firstcopy.events.batches import batches
from firstcopy.events.decoder import Decoder
from firstcopy.kafka import text_guard
from firstcopy.kafka.changelog import Progress
from firstcopy.kafka.errors import RefusalError
from firstcopy.kafka.text_guard import TextGuard
from firstcopy.settings.service import ServiceSettings
from tests.corpus.tune import helpers as tune
from tests.events.helpers import STORY, record
from tests.files import helpers as files

REGISTRY = {"format": "registry", "schema_registry": "http://127.0.0.1:1"}


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def guard(checked_settings=0, **settings):
    settings = ServiceSettings(bootstrap_servers="a:1", input="news", **settings)
    return TextGuard(settings, Decoder(settings), Progress({}, checked_settings)), Decoder(settings)


def proof(**settings):
    on_trial, _ = guard(**settings)
    on_trial.examine(guard()[1].decode([record({"text": STORY})]))
    assert on_trial.lets_pass(["news:0"])
    return on_trial.progress({}).checked_settings


@pytest.mark.parametrize(
    "change",
    [
        {"date_order": "mdy"},
        {"max_event_size": "1KiB"},
        {"markup": "html"},
        {"id": "url"},
        {"schema_registry": "http://127.0.0.1:2"},
        {"schema_registry_option": {"timeout": "9"}},
    ],
)
def test_every_setting_that_affects_reading_is_on_trial(change):
    assert not guard(proof(**REGISTRY), **REGISTRY | change)[0].lets_pass(["news:0"])


def test_the_proof_holds_no_secret_and_outlives_other_settings():
    def secret(password):
        url = f"http://desk:{password}@127.0.0.1:1"
        options = {"basic.auth.user.info": f"desk:{password}"}
        return REGISTRY | {"schema_registry": url, "schema_registry_option": options}

    assert proof(**secret("one")) == proof(**secret("other"), threshold=0.9, memory="2GiB")


def test_the_service_names_a_time_that_no_event_has_and_holds_none_back(caplog):
    on_trial, decoder = guard(time="published")
    events = decoder.decode([record({"text": STORY, "at": 1})] * 499)
    assert (on_trial.examine(events), caplog.text) == (events, "")
    assert on_trial.examine(events[:1]) == events[:1]
    assert "no time in any of 500 events: looked for published" in caplog.text
    assert on_trial.lets_pass(["news:0"])


def test_the_service_warns_of_the_first_few_events_without_text(caplog, monkeypatch):
    monkeypatch.setattr(text_guard, "LONGEST_HOLD", 0)
    on_trial, decoder = guard(text="nope")
    events = decoder.decode([record({"text": STORY})] * 5)
    for _ in range(2):
        assert (on_trial.examine(events), on_trial.examine([])) == (None, events)
    assert caplog.text.count("no text in any of 5 events: looked for nope; they have text.") == 1
    assert len(caplog.records) == 1


def test_the_service_refuses_an_id_that_no_event_has():
    on_trial, decoder = guard(id="guid")
    with pytest.raises(RefusalError, match="no id in any of 500 events: looked for guid"):
        on_trial.examine(decoder.decode([record({"text": STORY})] * 500))


def test_withheld_text_shows_that_the_field_is_right():
    on_trial, decoder = guard()
    events = decoder.decode([record({"body": "__debezium_unavailable_value"})] * 500)
    assert on_trial.examine(events) == events


def test_file_and_tune_refuse_a_time_that_no_event_has():
    saved = files.save(files.FIRST + files.THIRD)
    message = "no time in any of 2 events: looked for published; they have id, text. Set --time."
    for result in (
        files.run(saved, "--time", "published"),
        tune.run("tune", saved, "--time=published"),
    ):
        assert result.exit_code != 0
        assert message in result.stderr
    files.save(files.FIRST * 9000 + files.line(text="x", published="2024-03-05"))
    assert files.run(saved, "--time", "published").exit_code == 0


def test_tune_names_a_field_that_most_events_lack():
    saved = files.save(files.line(summary=STORY) * 3 + files.line(title="T", body=STORY) * 47)
    result = tune.run("tune", saved, "--text", "summary", "--json")
    assert json.loads(result.stdout)
    assert (
        "No text in 47 of 50 events: looked for summary; they have title, body. Check --text."
        in result.stderr
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in", "id,title,text\n1,Ferries,Late\n"),
        ("in", '\ufeff"Id";"Article Text"\r\n1;"Late,\r\nagain"\r\n'),
        ("in", ",id,text\n0,1,Late\n"),
        ("in", "id\tbody\n1\tLate\n"),
        ("in.CSV", "Export of March\n\n1,Ferries,Late\n"),
    ],
)
def test_a_table_is_not_cut_into_lines_of_text(name, content):
    result = files.run(files.save(content.encode(), name), "--format", "text")
    assert result.exit_code == 1
    assert "it is CSV or TSV" in result.stderr
    assert "--format text" not in result.stderr


def test_a_table_without_a_header_is_not_taken_for_plain_text():
    result = files.run(files.save(b'1,Ferries,"Late, again"\n"2";"Trains"\n3\tBuses\n'))
    assert "CSV" in result.stderr
    assert "--format text" not in result.stderr


def test_what_only_resembles_a_table_is_read():
    assert files.run(files.save(files.FIRST, "in.csv")).exit_code == 0
    assert files.run(files.save(b"id,text\n" + files.FIRST), "--dead-letter", "d").exit_code == 0
    prose = b"Text, title, body\nOne,two\n"
    assert files.run(files.save(prose), "--format", "text").exit_code == 0


def test_batches_end_by_count_or_by_size():
    assert [len(batch) for batch in batches([b"x"] * 9000, len)] == [4000, 4000, 1000]
    assert list(batches([1, 2**22, 2**21, 2**21, 1], int)) == [[1, 2**22], [2**21, 2**21], [1]]
    assert list(batches([], len)) == []
