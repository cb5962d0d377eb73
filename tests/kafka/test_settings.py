"""Names that follow from the settings, and what reaches the Kafka clients."""

import threading

import pytest

from firstcopy.errors import SettingsError
from firstcopy.kafka.clients import Clients, user_options
from firstcopy.kafka.service import Service
from firstcopy.kafka.shards import shard_of_scope
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings, parse_address
from firstcopy.settings.units import FOREVER
from tests.support.processes import free_port


def settings(**values):
    given = {"input": "news", "bootstrap_servers": f"127.0.0.1:{free_port()}"}
    return build_settings(ServiceSettings, given | values)


def test_names_follow_from_the_input_and_the_shard():
    assert settings().output_topics == ("news.clean", "news.duplicates", "news.dead-letter")
    assert settings().changelog_topic == "firstcopy-news.changelog"
    assert settings(group="g", scope="tenant", shards=4, shard=1).shard_group == "g.1-of-4"


def test_a_scopes_shard_never_changes():
    """Stored state depends on it."""
    assert [shard_of_scope(scope, 16) for scope in (None, "", "a", "tenant-1", "日本")] == [
        0,
        0,
        15,
        3,
        0,
    ]


def test_a_table_changes_only_the_defaults():
    assert (settings().for_table().id, settings().for_table().window) == ("@key", FOREVER)
    chosen = settings(id="id", window="1s").for_table()
    assert (chosen.id, chosen.window) == ("id", 1000)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"input": "a,b"}, "Set --clean, --duplicates, --dead-letter and --group"),
        ({"clean": "news"}, "named twice"),
        ({"clean": "out", "duplicates": "out"}, "named twice"),
        ({"group": "two words"}, "cannot name a topic"),
        ({"shards": 2}, "--shards needs --scope"),
        ({"shards": 2, "shard": 2, "scope": "tenant"}, "from 0 to 1"),
        ({"shards": 2, "scope": "tenant"}, "Set --shard"),
        ({"listen": "9464"}, "HOST:PORT"),
        ({"bootstrap_servers": ""}, "Set --bootstrap-servers"),
        ({"kafka_option": {"no.such.key": "1"}}, "no.such.key"),
    ],
)
def test_unusable_settings_are_refused(values, message):
    with pytest.raises(SettingsError, match=message):
        Service(settings(**values), threading.Event()).run()


def test_addresses():
    assert parse_address("[::1]:80") == ("::1", 80)
    assert parse_address("localhost:0") == ("localhost", 0)


@pytest.mark.parametrize(
    "option",
    [
        "acks=1",
        "topic.request.required.acks=0",
        "enable.idempotence=false",
        "isolation.level=read_uncommitted",
        "enable.auto.commit=true",
        "auto.offset.reset=latest",
        "transactional.id=mine",
        "group.id=mine",
        "partitioner=random",
    ],
)
def test_kafka_settings_that_break_a_guarantee_are_refused(option):
    key, value = option.split("=")
    with pytest.raises(SettingsError, match=f"{key} is refused"):
        Clients(settings(kafka_option={key: value}))


def test_a_properties_file_as_people_save_it(tmp_path, monkeypatch):
    path = tmp_path / "client.properties"
    lines = [
        "# Ours",
        "bootstrap.servers = broker:9092",
        "",
        "acks=all",
        "a=file",
        "b=file",
        "c=x=y",
    ]
    path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    monkeypatch.setenv("FIRSTCOPY_X_A", "variable")
    monkeypatch.setenv("FIRSTCOPY_X_B", "variable")
    monkeypatch.setenv("FIRSTCOPY_X_SASL_PASSWORD", " pass word\n")

    assert user_options(
        settings(bootstrap_servers="", kafka_config=path, kafka_option={"a": "flag"})
    ) == {
        "bootstrap.servers": "broker:9092",
        "a": "flag",
        "b": "variable",
        "c": "x=y",
        "sasl.password": " pass word",
    }


def test_a_malformed_line_is_located_but_not_shown(tmp_path):
    path = tmp_path / "client.properties"
    path.write_text("sasl.username=me\nsasl.password hunter2==\n")

    with pytest.raises(SettingsError, match="line 2") as raised:
        user_options(settings(kafka_config=path))
    assert "hunter2" not in str(raised.value)
