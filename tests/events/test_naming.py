"""Ids and scopes of several fields."""

import itertools

import pytest

from firstcopy import Deduplicator
from firstcopy.errors import SettingsError
from firstcopy.events.decoder import Decoder
from firstcopy.events.paths import outside_value
from firstcopy.settings.base import build_settings
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.service import ServiceSettings
from tests.events.helpers import OTHER, STORY, decode, record


@pytest.mark.parametrize("typed", ["feed,id", " feed , id,", ["feed", "id"], ("feed,id", "id")])
def test_the_setting_is_one_string(typed):
    settings = EngineSettings(id=typed, scope=typed)
    assert settings.id == settings.scope == "feed,id"


@pytest.mark.parametrize(
    "wrong", [{"id": "a,$.b"}, {"id": ","}, {"time": "a,b"}, {"scope": "@key,a", "format": "text"}]
)
def test_wrong_fields(wrong):
    with pytest.raises(SettingsError):
        build_settings(EngineSettings, wrong)


def test_parts_are_read_as_single_fields_are():
    value = {"feed": "wire", "a": {"id": 7.0, "area": " Fore\u0302t"}, "text": "x", "title": "T"}
    fields = {"id": "feed,a.id", "scope": "@header.tenant,a.area", "time": "at"}
    event = decode(value | {"at": 1_700_000_000}, headers=[("tenant", b"north")], **fields)
    assert (event.id, event.scope) == ("wire,7", "north,Forêt")
    assert (event.title, event.text, event.time) == ("T", "x", 1_700_000_000_000)


def test_no_two_sets_of_parts_share_a_name():
    parts = ["".join(each) for n in (1, 2, 3) for each in itertools.product("a,\\", repeat=n)]
    records = [record({"a": a, "b": b}) for a in parts for b in parts]
    events = Decoder(EngineSettings(id="a,b")).decode(records)
    assert len({event.id for event in events}) == len(records)


def test_one_field_is_not_escaped():
    event = decode({"id": "a,\\b"}, scope="id")
    assert event.id == event.scope == "a,\\b"


@pytest.mark.parametrize("lacking", [{}, {"feed": None}, {"feed": ""}])
def test_a_missing_part_leaves_no_name(lacking):
    event = decode({"id": 7} | lacking, id="feed,id", scope="id,feed")
    assert (event.id, event.scope) == (None, None)


def test_a_tombstone_names_such_an_id():
    assert decode(None, key=b"wire,7", id="feed,id").id == "wire,7"
    parts = {"key": b"7", "headers": [("feed", b"wire")], "id": "@header.feed,@key"}
    assert decode(None, **parts).id == decode({"text": "x"}, **parts).id == "wire,7"
    assert decode(None, key=b"7", id="@header.feed").id == "7"


def test_a_scope_is_known_before_decoding_only_if_every_part_is():
    unreadable = record(b"\xff", key=b"north", headers=[("a", b"1")])
    assert Decoder(EngineSettings(scope="@header.a,@key")).scope_of(unreadable) == "1,north"
    assert Decoder(EngineSettings(scope="@header.a,site")).scope_of(unreadable) is None
    assert outside_value("@header.a,@key")
    assert not outside_value("@header.a,site")


@pytest.mark.parametrize("scope", ["zones", "kind,zones"])
def test_the_order_of_a_list_is_no_part_of_a_scope(scope):
    lists = ["Z2", "Z1", 3], [3, "Z1", "Z2"], ["Z1", 3]
    one, same, other = (decode({"kind": "k", "zones": z}, scope=scope).scope for z in lists)
    assert one == same != other


def test_shards_go_on_routing_a_list_as_it_is_written():
    settings = ServiceSettings(bootstrap_servers="a:1", input="n", scope="z", shards=2, shard=0)
    assert Decoder(settings).decode([record({"z": ["b", "a"]})])[0].scope == '["b","a"]'


def test_a_caller_gives_the_parts_or_the_name():
    decoder = Decoder(EngineSettings(id="feed,id", scope="zones"))
    assert decoder.ids.of_given(("wire", 7.0)) == decoder.ids.of_given("wire,7") == "wire,7"
    assert decoder.scopes.of_given(("b", "a")) == decode({"z": ["a", "b"]}, scope="z").scope


def test_ids_that_count_only_within_a_feed():
    with Deduplicator(id=["feed", "id"]) as stories:
        events = [("a", 1, STORY), ("b", 1, OTHER), ("c", 2, STORY)]
        verdicts = stories.add_all({"feed": f, "id": n, "text": text} for f, n, text in events)
        assert [verdict.reason for verdict in verdicts] == ["new", "new", "exact"]
        stories.forget("a,1")
        assert (stories.similar(STORY), len(stories.similar(OTHER))) == ([], 1)
