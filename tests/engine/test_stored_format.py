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

from firstcopy.kafka.changelog import Joiner, Position
from firstcopy.store.delta import FORMAT_VERSION, Delta
from tests.engine.helpers import event, open_engine, reasons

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
    for ending, reason in [("", "exact"), (" more", "near")]:
        verdicts = judged(prefix="copy", ending=ending)
        assert [(one.reason, one.original.id) for one in verdicts] == [(reason, id) for id in kept]


def test_a_state_directory_opens_whole(tmp_path, version):
    with open_engine(tmp_path / "state", numbers="strict") as engine:
        assert Position.decode(engine.store.position).progress.offsets == {"news:0": 11}
        assert_knows_the_stories(engine, version)


def test_a_changelog_restores_whole(tmp_path, version):
    joiner = Joiner()
    with open_engine(tmp_path / "restored", numbers="strict") as engine:
        for offset, (key, value) in enumerate(
            msgpack.decode((tmp_path / "changelog").read_bytes())
        ):
            if entry := joiner.add(Message(key=key, value=value, offset=offset)):
                engine.store.apply(Delta.decode(entry.delta))
        assert_knows_the_stories(engine, version)
