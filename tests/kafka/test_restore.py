"""The changelog is the truth; the disk is only a view of it."""

import json
import subprocess
import sys
import time

import pytest

from firstcopy.errors import DiskFullError, StateLockedError, StateMismatchError
from firstcopy.kafka import follower, source
from firstcopy.matching.engine import Engine
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.store import Store
from tests.kafka.stories import assert_exactly_once, feed, story


def copies(count):
    return [story(number, edit=99_999) for number in range(count)]


@pytest.fixture
def judged(kafka, start):
    """A topic whose 60 events were judged, in three or more batches, by a replica on disk `a`."""
    topic = kafka.topic(2)
    replica = start(topic)
    for batch in range(3):
        kafka.produce(topic, map(story, range(20 * batch, 20 * batch + 20)))
        replica.judges(20 * batch + 20)
    replica.stop()
    return topic


def assert_remembers(kafka, replica, topic):
    kafka.produce(topic, copies(60))
    replica.judges(60)
    assert_exactly_once(kafka, topic)


def test_a_changelog_of_one_marker_restores(kafka, start):
    topic = kafka.topic()
    start(topic).becomes("owner").stop()
    assert len(kafka.read(f"firstcopy-{topic}.changelog")) == 1
    kafka.produce(topic, feed(20))
    start(topic, disk="new").judges(20)

    assert_exactly_once(kafka, topic)


def test_a_changelog_that_ends_in_a_marker_restores(kafka, start, judged):
    start(judged).becomes("owner").stop()

    assert_remembers(kafka, start(judged, disk="new"), judged)


@pytest.mark.parametrize("ending", ["aborted", "open"])
def test_an_owners_unfinished_transaction_is_never_seen(kafka, start, judged, ending):
    group = f"firstcopy-{judged}"
    last = kafka.read(f"{group}.changelog")[-1]
    producer = kafka.producer({"transactional.id": group, "transaction.timeout.ms": 600_000})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(f"{group}.changelog", last.value, last.key)
    producer.produce(f"{judged}.clean", json.dumps(story(1)))
    producer.flush()
    if ending == "aborted":
        producer.abort_transaction()

    assert_remembers(kafka, start(judged, disk="new"), judged)


@pytest.mark.parametrize("pattern", ["MANIFEST-*", "*.sst"])
def test_a_corrupt_state_is_set_aside_and_rebuilt(kafka, start, judged, tmp_path, pattern):
    with Engine(EngineSettings(), tmp_path / "a") as engine:
        engine.store.flush()
    damaged = list((tmp_path / "a/index").glob(pattern))
    assert damaged
    for path in damaged:
        path.write_bytes(b"?" * path.stat().st_size)

    assert_remembers(kafka, start(judged), judged)
    assert (tmp_path / "a/set-aside" / damaged[0].name).exists()


def test_a_full_disk_stops_the_owner_and_loses_nothing(kafka, start, judged, monkeypatch):
    def full(*_):
        raise DiskFullError("no room")

    with monkeypatch.context() as patch:
        replica = start(judged).becomes("owner")
        patch.setattr(Store, "apply", full)
        kafka.produce(judged, [story(60)])
        assert isinstance(replica.failure(), DiskFullError)
    kafka.produce(judged, [story(60, edit=1)])
    start(judged).judges(1)

    assert_exactly_once(kafka, judged)


def test_a_slow_restore_shows_progress_stays_out_of_the_election_and_resumes(
    kafka, start, judged, monkeypatch, caplog
):
    applied, apply = [], Store.apply

    def slowly(store, delta, position):
        applied.append(delta.first)
        time.sleep(0.3)
        apply(store, delta, position)

    caplog.set_level("INFO", "firstcopy")
    monkeypatch.setattr(Store, "apply", slowly)
    with monkeypatch.context() as patch:
        for name, value in {"WARM": 0.1, "REPORT_EVERY": 0, "RECORDS_A_POLL": 1}.items():
            patch.setattr(follower, name, value)
        replica = start(judged, disk="new")
        replica.wait_for(lambda: applied).stop()
    assert replica.metrics.role == "restoring"
    assert 0 < replica.metric("restore_progress_ratio") < 1
    assert "restoring: " in caplog.text

    assert_remembers(kafka, start(judged, disk="new"), judged)
    assert applied.count(0) == 1


def test_a_restoring_process_is_live_but_not_ready_and_keeps_its_place_through_a_kill(
    kafka, start, run_service, monkeypatch, request
):
    monkeypatch.setattr(source, "BATCH_RECORDS", 3)  # not every fetch backs off, so have many
    judged = request.getfixturevalue("judged")
    trickle = [
        "queued.min.messages=1",
        "max.partition.fetch.bytes=1",
        "fetch.queue.backoff.ms=3000",
    ]
    service = run_service(kafka, "--input", judged, *(f"-X{option}" for option in trickle))
    service.wait_for(
        lambda: service.metric("firstcopy_stage_duration_seconds_count", stage="apply")
    )
    probes = service.get("/healthz")[0], service.get("/readyz")[0]
    service.kill()

    assert probes == (200, 503)
    with Engine(EngineSettings(), service.state_dir) as engine:
        assert 0 < engine.store.originals < 60
    assert_remembers(kafka, start(judged, disk=service.state_dir), judged)


def test_a_deleted_changelog_is_noticed(kafka, start, judged, operator, tmp_path):
    group = f"firstcopy-{judged}"
    operator.delete(f"{group}.changelog")
    kafka.produce(judged, [story(1, edit=1)])

    assert "was deleted or emptied" in start(judged).refusal()
    assert "was deleted or emptied" in start(judged, disk="new").refusal()
    assert (tmp_path / "a/set-aside").exists()

    operator.reset_offsets(group, judged, kafka.end_offsets(judged))
    kafka.produce(judged, [story(2, edit=1)])
    start(judged).judges(1)
    assert kafka.read(f"{judged}.duplicates") == []  # nothing of the old index was mixed in


def test_a_changelog_deleted_under_a_running_pair_is_noticed(kafka, start, judged, operator):
    replicas = start(judged).becomes("owner"), start(judged, disk="b").becomes("standby")
    operator.delete(f"firstcopy-{judged}.changelog")

    for replica in replicas:
        assert "was deleted" in replica.refusal()


def test_a_changelog_without_its_live_beginning_is_refused(start, judged, operator):
    operator.delete_records(f"firstcopy-{judged}.changelog", before=4)

    assert "lacks records" in start(judged, disk="new").refusal()


def test_an_emptied_changelog_is_refused(kafka, start, judged, operator):
    changelog = f"firstcopy-{judged}.changelog"
    operator.delete_records(changelog, before=kafka.end_offsets(changelog)[0])

    assert "deleted or emptied" in start(judged, disk="new").refusal()


def test_a_foreign_record_in_the_changelog_is_refused(kafka, start, judged):
    kafka.produce(f"firstcopy-{judged}.changelog", [b"hello"])

    assert "cannot read offset" in start(judged).refusal()


@pytest.mark.parametrize("disk", ["a", "new"])
def test_another_shingle_setting_is_refused(start, judged, disk):
    error = start(judged, disk=disk, shingle="char:5").failure()

    assert isinstance(error, StateMismatchError)
    assert "word:3" in str(error)
    assert "char:5" in str(error)


def test_two_replicas_cannot_share_a_disk(kafka, start):
    topic = kafka.topic()
    start(topic).becomes("owner")

    assert isinstance(start(topic).failure(), StateLockedError)


def test_state_that_was_made_from_files_is_refused(kafka, start, tmp_path):
    outputs = ["--clean", tmp_path / "clean", "--duplicates", tmp_path / "duplicates"]
    command = [sys.executable, "-m", "firstcopy", "file", "-", "--state-dir", tmp_path / "a"]
    subprocess.run([*command, *outputs], input=json.dumps(story(1)).encode(), check=True)

    assert "made from files" in start(kafka.topic()).refusal()
