"""Entries leave the disk after the window, and never before."""

import random
import time

import pytest
from msgspec.structs import replace

from firstcopy.matching.engine import HOLD_EXPIRY
from tests.matching.helpers import (
    DAY,
    START,
    event,
    feed,
    follow,
    open_engine,
    reasons,
    story,
    tombstone,
)
from tests.support.processes import wait_for

YEAR_2100 = 4_102_444_800_000
A_WINDOW = 1500  # events, in the 30 days of the default window


def steady(count, *, start=START, partition="in:0", each=A_WINDOW, words=20):
    return [
        event(story((partition, start, n).__repr__(), words), partition=partition, time=time)
        for n in range(count)
        for time in [start + n * 30 * DAY // each]
    ]


def copies(events):
    return [event(one.text, time=one.time, partition=one.record.partition) for one in events]


@pytest.mark.parametrize("stray", [YEAR_2100, START + 2000 * DAY, 0, 1])
@pytest.mark.parametrize("count", [1, 300])
def test_stray_times_expire_nothing_early(tmp_path, stray, count):
    events = steady(A_WINDOW)
    strays = [event(story(n), time=stray) for n in range(count)]
    with open_engine(tmp_path) as engine:
        feed(engine, events[:1000] + strays + events[1000:], 100)
        assert set(reasons(feed(engine, copies(events)))) == {"exact"}


def test_a_clock_that_is_wrong_for_good_expires_nothing_that_the_real_one_would_keep(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("time.time_ns", lambda: (START + 30 * DAY) * 10**6)
    events = steady(A_WINDOW)
    with open_engine(tmp_path) as engine:
        feed(engine, events + steady(12_000, start=YEAR_2100))
        assert set(reasons(feed(engine, copies(events)))) == {"exact"}


@pytest.mark.parametrize("stray", [YEAR_2100, START + 2000 * DAY, 0, 1])
def test_stray_times_do_not_stop_expiry(tmp_path, stray):
    events = steady(5 * A_WINDOW)
    events[5::700] = [event(story(n), time=stray) for n in range(len(events[5::700]))]
    with open_engine(tmp_path) as engine:
        feed(engine, events, 100)
        assert A_WINDOW < engine.store.originals < 1.6 * A_WINDOW


@pytest.mark.parametrize("heard_from", [0, 200])
def test_a_partition_far_ahead_waits_for_one_that_is_behind(tmp_path, heard_from):
    fast, slow = steady(8 * A_WINDOW), steady(heard_from, partition="in:1")
    late = [event(one.text, time=one.time, partition="in:1") for one in fast[:500]]
    for behind, reason in [({"in:0", "in:1"}, "exact"), ({"in:0"}, "new")]:
        with open_engine(tmp_path / reason) as engine:
            feed(engine, slow + fast, behind=behind)
            assert set(reasons(feed(engine, late, behind=behind))) == {reason}


def test_the_few_events_of_a_partition_far_ahead_outlive_their_neighbours(tmp_path):
    events, ahead = steady(5 * A_WINDOW), steady(5, start=START + 140 * DAY, partition="in:1")
    events[100:1000:200] = ahead
    with open_engine(tmp_path) as engine:
        feed(engine, events)
        assert set(reasons(feed(engine, copies(ahead)))) == {"exact"}


@pytest.mark.parametrize("live", [False, True], ids=["backfill", "live"])
@pytest.mark.parametrize("every", [10**6, 700], ids=["once", "often"])
def test_bursts_dated_2100_do_not_stop_expiry(tmp_path, monkeypatch, live, every):
    events = steady(8 * A_WINDOW)
    with open_engine(tmp_path) as engine:
        for start in range(0, len(events), 100):
            if live:
                monkeypatch.setattr(time, "time_ns", lambda: events[start].time * 10**6)  # noqa: B023
            if start % every == 300:
                feed(engine, steady(200, start=YEAR_2100 + start))
            feed(engine, events[start : start + 100])
        from_2100 = 200 * len(range(300, len(events), every))
        assert engine.store.originals < 1.8 * A_WINDOW + (600 if live else 2 * from_2100)


def test_a_clock_that_release_0_1_0_left_stuck_heals(tmp_path):
    events = steady(7 * A_WINDOW)
    events[300:500] = future = steady(200, start=YEAR_2100)
    with open_engine(tmp_path) as engine:
        delta = engine.judge(engine.sign(events[: 5 * A_WINDOW]), HOLD_EXPIRY).delta
        marks = [(end, YEAR_2100 if 300 < end < 700 else at) for end, at in delta.clock.marks]
        stuck = replace(delta.clock, marks=tuple(marks), ahead={})
        engine.store.apply(replace(delta, clock=stuck))
        feed(engine, events[5 * A_WINDOW :][:1000])
        assert A_WINDOW < engine.store.originals < 1.6 * A_WINDOW + len(future)


@pytest.mark.parametrize("behind", [(), HOLD_EXPIRY], ids=["stream", "file"])
def test_live_events_amid_a_backfill_outlive_it_and_do_not_hold_it_up(tmp_path, behind):
    events, now = steady(8 * A_WINDOW), time.time_ns() // 10**6
    events[500::1000] = live = [event(story(n), time=now) for n in range(12)]
    with open_engine(tmp_path) as engine:
        feed(engine, events, behind=behind)
        engine.expire()
        assert set(reasons(feed(engine, copies(live)))) == {"exact"}
        assert A_WINDOW < engine.store.originals < 1.6 * A_WINDOW


def test_what_is_carried_forward_is_the_same_in_any_batch_and_after_a_restore(tmp_path):
    rng, events, template = random.Random(1), steady(6000, each=400), story("template", 40)
    for place in rng.sample(range(len(events)), 900):
        id, far = f"e{rng.randrange(150)}", START + 2000 * DAY
        crowded = f"{template} {story(rng.randrange(200), 12)}"
        text = rng.choice([crowded, story(rng.randrange(100))])
        events[place] = event(text, id=id, time=far) if place % 9 else tombstone(id)
    results = []
    for size, budget in [(6000, {}), (7, {"recent_postings": 3000}), (128, {"read_bytes": 900})]:
        with open_engine(tmp_path / str(size), budget=budget) as engine:
            changelog = []
            verdicts = feed(engine, events, size, changelog=changelog)
            results.append((verdicts, engine.store.digest(), engine.store.originals))
            assert engine.store.summary.end > len(events) + 1000  # the carried took numbers
            start = int(engine.store.expired_position() or -1) + 1
    assert results[0] == results[1] == results[2]
    with open_engine(tmp_path / "never expires") as engine:
        assert reasons(feed(engine, events, behind=HOLD_EXPIRY)).count("new") == pytest.approx(
            reasons(verdicts).count("new"), abs=5
        )

    assert start > 0.5 * len(changelog)
    with open_engine(tmp_path / "restored") as restored:
        follow(restored, changelog, start)
        assert (restored.store.digest(), restored.store.originals) == results[0][1:]


def test_a_stream_that_resumes_after_a_long_gap_goes_on_expiring(tmp_path):
    before, after = steady(1000), steady(10_000, start=START + 400 * DAY, each=20_000)
    with open_engine(tmp_path) as engine:
        feed(engine, before + after)
        assert set(reasons(feed(engine, copies(after)))) == {"exact"}
        assert set(reasons(feed(engine, copies(before[:800])))) == {"new"}


def test_held_expiry_happens_when_asked(tmp_path):
    with open_engine(tmp_path) as engine:
        feed(engine, steady(5 * A_WINDOW), behind=HOLD_EXPIRY)
        assert engine.store.originals == 5 * A_WINDOW
        engine.expire()
        assert A_WINDOW < engine.store.originals < 1.6 * A_WINDOW


def disk_after_upkeep(store):
    """What a background thread has finished is taken up only with the next delta."""
    store.apply(store.pending().delta)
    return store.disk_bytes()


@pytest.mark.parametrize("budget", [{}, {"recent_postings": 30_000}], ids=["no-runs", "runs"])
def test_over_ten_windows_the_disk_levels_off_below_twice_one_window(tmp_path, budget):
    each = 4000
    events = steady(10 * each, each=each, words=120)
    with open_engine(tmp_path, budget=budget) as engine:
        for start in range(0, len(events), each // 4):
            feed(engine, events[start : start + each // 4], 500)
            if start < each:
                one_window = engine.store.disk_bytes()
            # A compaction in progress holds a file twice, and here one file is most of the state.
            wait_for(lambda: disk_after_upkeep(engine.store) < 2 * one_window, "a level disk", 20)  # noqa: B023
        assert engine.store.disk_bytes() > one_window


def test_a_changelog_trimmed_as_far_as_allowed_restores_the_same_state(tmp_path):
    changelog = []
    with open_engine(tmp_path / "owner") as owner:
        feed(owner, steady(A_WINDOW), 37, changelog=changelog)
        assert owner.store.expired_position() is None
        feed(owner, steady(4 * A_WINDOW, start=START + 30 * DAY), 37, changelog=changelog)
        start = int(owner.store.expired_position()) + 1
        assert start > len(changelog) * 0.6

        with open_engine(tmp_path / "restored") as restored:
            follow(restored, changelog, start)
            assert restored.store.whole
            assert restored.store.digest() == owner.store.digest()
            assert restored.store.originals == owner.store.originals

    with open_engine(tmp_path / "trimmed too far") as partial:
        follow(partial, changelog, start + 10)
        assert not partial.store.whole


def test_how_far_the_changelog_may_be_trimmed_never_goes_back(tmp_path):
    events, changelog, allowed = steady(8 * A_WINDOW), [], []
    with open_engine(tmp_path) as engine:
        # After a long delta, short ones move the floor through it several times.
        for start in range(0, len(events), 2000):
            for first, end in [(0, 1000), *((n, n + 250) for n in range(1000, 2000, 250))]:
                feed(engine, events[start + first : start + end], changelog=changelog)
                engine.store.settle()
                allowed.append(int(engine.store.expired_position() or -1))
    assert allowed == sorted(allowed) and allowed[-1] > len(changelog) / 2
