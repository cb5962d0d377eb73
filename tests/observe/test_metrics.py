import shutil

import pytest
from msgspec.structs import replace

from firstcopy.events.model import Event, Record
from firstcopy.matching.verdict import Original, Verdict
from firstcopy.observe.backlog import MOST_SAMPLES, Backlog

NEW, TOMBSTONE = Verdict("clean", "new"), Verdict("clean", "tombstone")


def samples(metrics):
    return [sample for metric in metrics.collector.collect() for sample in metric.samples]


def value(metrics, name, **labels):
    (found,) = [
        sample.value
        for sample in samples(metrics)
        if sample.name == f"firstcopy_{name}" and labels.items() <= sample.labels.items()
    ]
    return found


def event(size):
    return Event(Record(None if size is None else b"x" * size, "news:0", 0), time=0)


def resembling(outcome, reason, similarity):
    return Verdict(outcome, reason, Original("a", "news:0:0", 0, similarity))


def commit_a_mixed_batch(metrics):
    batch = [
        (event(100), NEW),
        (event(None), TOMBSTONE),
        (event(10), resembling("clean", "boilerplate", 0.8)),
        (event(20), resembling("duplicate", "near", 0.75)),
        (event(30), resembling("duplicate", "exact", 1.0)),
        (event(7), Verdict("dead_letter", "error", error="not JSON")),
    ]
    metrics.committed(*zip(*batch, strict=True))


def test_a_batch_is_counted_by_outcome_and_reason(metrics):
    commit_a_mixed_batch(metrics)
    commit_a_mixed_batch(metrics)

    assert value(metrics, "events_total", outcome="clean", reason="boilerplate") == 2
    assert value(metrics, "events_total", outcome="duplicate", reason="near") == 2
    assert value(metrics, "events_total", outcome="dead_letter") == 2
    assert value(metrics, "events_total", reason="revision") == 0
    assert value(metrics, "event_bytes_total", outcome="clean") == 220
    assert value(metrics, "event_bytes_total", outcome="duplicate") == 100
    assert value(metrics, "transactions_total", result="committed") == 2


def test_a_tombstone_that_another_shard_publishes_is_not_counted(metrics):
    ours, theirs = event(None), replace(event(None), foreign=True)
    metrics.committed([ours, theirs], [TOMBSTONE, TOMBSTONE])

    assert value(metrics, "events_total", reason="tombstone") == 1


def test_similarity_is_that_of_duplicates_alone(metrics):
    commit_a_mixed_batch(metrics)

    at_most = {
        bound: value(metrics, "similarity_ratio_bucket", le=bound)
        for bound in ("0.7", "0.75", "0.99", "1.0", "+Inf")
    }
    assert at_most == {"0.7": 0, "0.75": 1, "0.99": 1, "1.0": 2, "+Inf": 2}
    assert value(metrics, "similarity_ratio_sum") == 1.75


def test_every_series_is_there_from_the_start(metrics):
    def series():
        return {(sample.name, *sample.labels.items()) for sample in samples(metrics)}

    at_start = series()
    counters = [
        s for s in samples(metrics) if s.name.startswith("firstcopy") and "_total" in s.name
    ]
    assert {sample.value for sample in counters} == {0}

    metrics.become("owner")
    commit_a_mixed_batch(metrics)
    metrics.transaction_lost("fenced")
    metrics.capped(1, 2)
    metrics.releases(1, 2)
    for status in (200, 401, 421, 503):
        metrics.checked(status, 0.01)
    with metrics.timed("judge"):
        pass

    assert series() == at_start
    assert {(s.labels["group"], s.labels["shard"]) for s in samples(metrics)} == {("news", "0")}


def test_lag_in_time_is_the_wait_of_the_oldest_record(metrics, clock):
    metrics.become("owner")
    metrics.input_offsets(done=0, end=100)
    clock.now += 10
    metrics.input_offsets(done=50, end=200)
    assert value(metrics, "input_lag_records") == 150
    assert value(metrics, "input_lag_seconds") == 10

    clock.now += 5
    metrics.input_offsets(done=100, end=200)
    assert value(metrics, "input_lag_seconds") == 5

    clock.now += 600  # a stuck owner reports nothing more
    assert value(metrics, "input_lag_seconds") == 605

    metrics.input_offsets(done=200, end=200)
    assert value(metrics, "input_lag_seconds") == 0


def test_a_record_after_a_quiet_day_is_not_a_day_late(metrics, clock):
    metrics.input_offsets(done=5, end=5)
    clock.now += 86_400
    metrics.input_offsets(done=5, end=6)
    assert value(metrics, "input_lag_seconds") == 0


def test_a_former_owner_reports_no_lag(metrics, clock):
    metrics.become("owner")
    metrics.input_offsets(done=0, end=100)
    clock.now += 10
    metrics.become("standby")

    assert value(metrics, "input_lag_records") == value(metrics, "input_lag_seconds") == 0
    assert value(metrics, "role", role="owner") == 0
    assert value(metrics, "role", role="standby") == 1
    assert value(metrics, "takeovers_total") == 1


def test_a_long_backlog_is_timed_closely_in_bounded_memory():
    backlog = Backlog()
    for second in range(1, 50_001):
        backlog.update(done=0, end=second, now=second)
    assert backlog.since == 1
    assert len(backlog._samples) <= MOST_SAMPLES

    backlog.update(done=20_000, end=50_000, now=50_000)
    assert backlog.since == pytest.approx(20_000, rel=0.01)


def test_restore_progress_starts_from_a_trimmed_changelogs_first_offset(metrics):
    metrics.become("restoring")
    metrics.changelog_offsets(start=1000, applied=0, end=1400)
    assert value(metrics, "restore_progress_ratio") == 0

    metrics.changelog_offsets(start=1000, applied=1100, end=1400)
    assert value(metrics, "restore_progress_ratio") == 0.25
    assert value(metrics, "changelog_lag_records") == 300

    metrics.become("standby")
    assert value(metrics, "restore_progress_ratio") == 1


def test_the_disk_is_measured_before_the_state_directory_exists(metrics, tmp_path):
    assert value(metrics, "disk_size_bytes") == shutil.disk_usage(tmp_path).total
    assert 0 < value(metrics, "disk_free_bytes") < value(metrics, "disk_size_bytes")
