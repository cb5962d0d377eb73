"""What each format version stored must open whole. Never make an archive in `stored/` again.

An archive has a state directory with a run and recent postings, and the changelog's records that
gave that state. It was made from `stories()`, three at a time, with the default settings.
"""

import json
import tarfile
from pathlib import Path

import pytest
from confluent_kafka import Message
from msgspec import msgpack
from msgspec.structs import replace

from firstcopy.kafka.changelog import ChunkJoiner, Position
from firstcopy.settings.differences import DIFFERENCES
from firstcopy.store.delta import FORMAT_VERSION, Delta
from firstcopy.store.entry import Entry
from tests.matching.helpers import event, open_engine, reasons
from tests.matching.rules.stories import ENGLISH

STORED = Path(__file__).parent / "stored"
VERSIONS = range(1, FORMAT_VERSION + 1)


def stories(version, prefix="kept", ending=""):
    lines = (STORED / f"{version}.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        event(one["text"] + ending, id=f"{prefix}-{number}", scope="news", title=one["title"])
        for number, one in enumerate(map(json.loads, lines))
    ]


@pytest.fixture(params=VERSIONS)
def version(request, tmp_path):
    with tarfile.open(STORED / f"{request.param}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return request.param


def assert_knows_the_stories(engine, version):
    def judged(**changes):
        return engine.judge(engine.sign(stories(version, **changes))).verdicts

    kept = [one.id for one in stories(version)]
    assert engine.store.originals == len(kept)
    assert set(reasons(judged(ending=" more"))) == {"revision"}
    for ending, reason in [("", "exact"), (" Alder", "differs")]:
        verdicts = judged(prefix="copy", ending=ending)
        assert [(one.reason, one.original.id) for one in verdicts] == [(reason, id) for id in kept]


def test_a_state_directory_opens_whole(tmp_path, version):
    with open_engine(tmp_path / "state", numbers="strict") as engine:
        assert Position.decode(engine.store.position).progress.offsets == {"news:0": 11}
        assert_knows_the_stories(engine, version)


def test_a_changelog_restores_whole(tmp_path, version):
    joiner = ChunkJoiner()
    with open_engine(tmp_path / "restored", numbers="strict") as engine:
        for offset, (key, value) in enumerate(
            msgpack.decode((tmp_path / "changelog").read_bytes())
        ):
            if entry := joiner.add(Message(key=key, value=value, offset=offset)):
                engine.store.apply(Delta.decode(entry.delta))
        assert_knows_the_stories(engine, version)


@pytest.fixture
def first_release(tmp_path):
    with tarfile.open(STORED / "1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    with open_engine(tmp_path / "state") as engine:
        yield engine


def test_an_entry_without_tokens_cannot_show_that_a_change_is_harmless(first_release):
    def judged(text, title):
        events = [event(text, title=title, scope="news")]
        [verdict] = first_release.judge(first_release.sign(events)).verdicts
        return verdict.difference or verdict.reason

    ferries = stories(1)[0]
    assert judged(ferries.text.upper(), ferries.title) == "exact"
    assert judged(ferries.text.rpartition(". ")[0], ferries.title) in DIFFERENCES
    assert judged(ferries.text.replace("three battery", "4 battery"), ferries.title) in DIFFERENCES
    assert judged(ferries.text.replace(" ordered", " has not ordered"), ferries.title) == "negation"
    assert judged(ferries.text, f"Corrected: {ferries.title}") == "correction"
    [choir] = [one for one in stories(1) if "choir" in one.title]
    footer = choir.text.partition(". ")[2]
    assert (
        judged(f"Pickers are wanted for the plums. {footer}", "Orchard needs hands") == "headline"
    )


def test_state_of_the_first_release_goes_on_in_its_scheme_with_every_rule(first_release):
    text = ENGLISH.story + " See https://a.example/tram?utm_source=%s for the stop at %s today."
    texts = [text % fillings for fillings in [(1, "Alder"), (2, "Alder"), (1, "Birch")]]
    deltas, verdicts = [], []
    for one in map(event, texts):
        judgement = first_release.judge(first_release.sign([one]))
        first_release.store.apply(judgement.delta, b"a position")
        deltas.append(Delta.decode(judgement.delta.encode()))
        verdicts += judgement.verdicts
    assert [one.difference or one.reason for one in verdicts] == ["new", "figure", "name"]
    assert {(delta.version, delta.scheme) for delta in deltas} == {(2, "word:3/v1")}
    assert first_release.store.summary.version == 2


def test_an_entry_from_before_operators_and_all_links_keeps_what_has_any(tmp_path):
    text = ENGLISH.story + " It holds while load %s limit. See https://a.example/%s for more."

    def stored_as_before(engine, one):
        delta = engine.judge(engine.sign([one])).delta
        fields = msgpack.decode(delta.entries[0])[: Entry.__struct_fields__.index("operators")]
        fields[Entry.__struct_fields__.index("links")] = b""
        engine.store.apply(replace(delta, entries=[msgpack.encode(fields)], postings=None))

    def judged(engine, one):
        [verdict] = engine.judge(engine.sign([one])).verdicts
        return verdict.difference or verdict.reason

    with open_engine(tmp_path) as engine:
        stored_as_before(engine, first := event(text % ("<", "one")))
        assert judged(engine, first) == "replay"
        assert judged(engine, event(text % ("<", "one"))) == "exact"  # the same bytes
        assert judged(engine, event(text % (">", "one"))) == "code"
        assert judged(engine, event(text % ("", "two"))) == "link"
        assert judged(engine, event(ENGLISH.story)) == "near"
