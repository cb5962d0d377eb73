"""Opening, refusing and surviving."""

import random
import subprocess
import sys
import textwrap
import threading
from itertools import product

import msgspec
import pytest
from rocksdict import WriteBatch

from firstcopy.errors import DeltaGapError, StateCorruptError, StateLockedError, StateMismatchError
from firstcopy.matching.candidates import COMPARISON_CAP
from firstcopy.store import runs
from firstcopy.store.database import Database
from firstcopy.store.delta import Delta
from firstcopy.store.directory import all_or_nothing
from firstcopy.store.pending import PendingDelta
from firstcopy.store.sizing import Budget
from tests.matching.helpers import edited, event, feed, follow, open_engine, reasons, story
from tests.support.processes import wait_for

STORIES = [story(number, 200) for number in range(300)]
SMALL = {"recent_postings": 2000}


def fill(directory, **settings):
    with open_engine(directory, budget=SMALL, **settings) as engine:
        feed(engine, list(map(event, STORIES)), 40)


def test_judging_writes_nothing(tmp_path):
    with open_engine(tmp_path) as engine:
        batch = engine.sign([event(STORIES[0], id="1")])
        assert engine.judge(batch).verdicts == engine.judge(batch).verdicts
        assert reasons(feed(engine, [event(STORIES[0], id="2")])) == ["new"]


def test_a_changed_threshold_indexes_the_same_entries_anew(tmp_path):
    fill(tmp_path, threshold=0.9)
    for threshold, places in [(0.7, [9]), (0.5, range(0, 200, 20)), (0.9, [9])]:
        with open_engine(tmp_path, threshold=threshold, budget=SMALL) as engine:
            verdicts = feed(engine, [event(edited(text, *places)) for text in STORIES])
        assert set(reasons(verdicts)) == {"near"}


def test_another_shingle_is_refused_with_both_schemes_and_the_way_out(tmp_path):
    fill(tmp_path)
    with pytest.raises(
        StateMismatchError, match=r"word:3/v2.*char:5/v2.*--shingle word:3.*--state-dir"
    ):
        open_engine(tmp_path, shingle="char:5")
    open_engine(tmp_path).close()


def test_a_changelog_of_another_scheme_or_format_or_with_a_gap_is_refused(tmp_path):
    changelog = []
    with open_engine(tmp_path / "owner") as owner:
        feed(owner, list(map(event, STORIES[:3])), 1, changelog=changelog)
    with (
        open_engine(tmp_path / "other", shingle="word:2") as other,
        pytest.raises(StateMismatchError),
    ):
        follow(other, changelog)
    with open_engine(tmp_path / "standby") as standby, pytest.raises(DeltaGapError):
        follow(standby, changelog[::2])
    with pytest.raises(StateMismatchError, match="format version 3"):
        Delta.decode(msgspec.msgpack.encode({"version": 3, "entries": "of a new kind"}))


def test_a_replica_s_state_takes_nothing_but_its_changelog(tmp_path):
    with open_engine(tmp_path) as engine:
        feed(engine, [event(STORIES[0])], changelog=[])
        with pytest.raises(StateMismatchError, match="follows a Kafka changelog"):
            feed(engine, [event(STORIES[1])])


def test_a_directory_serves_one_process_at_a_time(tmp_path):
    with open_engine(tmp_path):
        with pytest.raises(StateLockedError):
            open_engine(tmp_path)
        with pytest.raises(StateLockedError), all_or_nothing(tmp_path):
            pass


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        *product(["*.sst", "CURRENT"], ["truncate", "remove", "garble"]),
        *product(["MANIFEST-*"], ["remove", "garble"]),
    ],
)
def test_damage_is_noticed_and_not_taken_for_an_empty_state(tmp_path, pattern, harm):
    fill(tmp_path)
    for file in (tmp_path / "index").glob(pattern):
        whole = file.read_bytes()
        if harm == "remove":
            file.unlink()
        elif harm == "truncate":
            file.write_bytes(whole[: len(whole) // 2])
        else:
            file.write_bytes(whole[:10] + bytes(5) + whole[15:])
    with pytest.raises(StateCorruptError), open_engine(tmp_path) as engine:
        feed(engine, list(map(event, STORIES)))


@pytest.mark.parametrize("left", [0.5, 0.85, 0.9, 0.95])
def test_a_manifest_cut_short_gives_an_earlier_state_that_is_true_to_itself(tmp_path, left):
    fill(tmp_path)
    [manifest] = (tmp_path / "index").glob("MANIFEST-*")
    manifest.write_bytes(manifest.read_bytes()[: int(manifest.stat().st_size * left)])
    with open_engine(tmp_path) as engine:
        known = engine.store.summary.end
        verdicts = feed(engine, list(map(event, STORIES)))
    assert reasons(verdicts) == ["exact"] * known + ["new"] * (len(STORIES) - known)


def test_only_a_run_that_ends_well_changes_the_state(tmp_path):
    fill(tmp_path)
    first, second = story("first"), story("second")
    with pytest.raises(KeyboardInterrupt), all_or_nothing(tmp_path) as working:
        with open_engine(working) as engine:
            feed(engine, [event(first)])
        raise KeyboardInterrupt
    with all_or_nothing(tmp_path) as working, open_engine(working) as engine:
        feed(engine, [event(second)])
    (tmp_path / "index").rename(tmp_path / "index.replaced")  # as if killed between two renames
    with open_engine(tmp_path) as engine:
        verdicts = feed(engine, list(map(event, [STORIES[0], first, second])))
    assert reasons(verdicts) == ["exact", "new", "exact"]


def test_after_a_kill_at_any_moment_all_that_was_applied_is_found(tmp_path):
    script = textwrap.dedent("""
        import pathlib, sys
        from tests.matching.helpers import event, feed, open_engine, story
        with open_engine(pathlib.Path(sys.argv[1]), budget={"recent_postings": 2000}) as engine:
            for start in range(engine.store.summary.end, 10**6, 30):
                feed(engine, [event(story(number)) for number in range(start, start + 30)])
                print(start + 30, flush=True)
    """)
    rng = random.Random(5)
    for _ in range(4):
        with subprocess.Popen(
            [sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE
        ) as writer:
            applied = [int(writer.stdout.readline()) for _ in range(rng.randint(5, 40))][-1]
            writer.kill()
    with open_engine(tmp_path) as engine:
        end = engine.store.summary.end
        assert end >= applied
        verdicts = feed(engine, [event(edited(story(number), 59)) for number in range(end + 1)])
    assert reasons(verdicts) == ["near"] * end + ["new"]


def test_copies_and_templates_cost_the_same_at_the_end_as_at_the_start(tmp_path, monkeypatch):
    """Work is counted, not timed: the entries that a batch has to load."""
    template = story("template", 102)
    variants = [f"{story(number, 25)} {template}" for number in range(50_000)]
    with open_engine(tmp_path, budget={"recent_postings": 200_000}, boilerplate="off") as engine:
        loads, find = [], PendingDelta.find

        def counting(*arguments):
            posted = find(*arguments)
            loads.append(len(posted.numbers))
            return posted

        monkeypatch.setattr(PendingDelta, "find", counting)
        verdicts = feed(engine, [event(STORIES[0]) for _ in range(50_000)], 1000)
        assert reasons(verdicts).count("new") == max(loads) == 1
        assert set(reasons(feed(engine, list(map(event, variants)), 1000))) == {"new"}
        assert max(loads) < 1000 * COMPARISON_CAP / 16
        copies = [event(variants[0]), *(event(edited(text, 60)) for text in variants[:200])]
        assert reasons(feed(engine, copies)) == ["exact", *["near"] * 200]


def test_the_database_log_stays_small_however_many_runs_come_and_go(tmp_path):
    database = Database(tmp_path, Budget.of(2**29), "logged")
    for _ in range(120):
        database.create("run")
        database.write(WriteBatch(raw_mode=True))
        database.drop("run")
        assert sum(file.stat().st_blocks * 512 for file in tmp_path.glob("LOG*")) < 2**19
    database.close()


def test_a_merge_that_fails_is_reported_and_its_run_is_never_used(tmp_path, monkeypatch):
    def failing(database, sources, run):
        yield from ()
        raise Exception("Corruption: block checksum mismatch")

    events = list(map(event, STORIES[:20]))
    with monkeypatch.context() as patch:
        patch.setattr(runs, "merged", failing)
        with open_engine(tmp_path, budget={"recent_postings": 1}) as engine:
            for _ in range(2):
                with pytest.raises(StateCorruptError, match="checksum"):
                    feed(engine, events, 1)
            applied = engine.store.originals
    with open_engine(tmp_path) as engine:
        assert reasons(feed(engine, events[:applied])) == ["replay"] * applied != []


def test_judging_goes_on_while_a_merge_is_held_up(tmp_path, monkeypatch):
    def held_up(*arguments):
        assert go_on.wait(60)
        yield from merged(*arguments)

    go_on, merged = threading.Event(), runs.merged
    monkeypatch.setattr(runs, "merged", held_up)
    with open_engine(tmp_path, budget={"recent_postings": 500}) as engine:
        feed(engine, list(map(event, STORIES[:80])), 20)  # four runs
        postings = engine.store._postings
        wait_for(lambda: feed(engine, [event(STORIES[0])]) and postings._merge, "the merge")
        assert len(list(tmp_path.glob("index/*.sst"))) == 4
        assert reasons(feed(engine, list(map(event, STORIES[:80])), 5)) == ["exact"] * 80
        go_on.set()
        engine.store.settle()
        assert len(list(tmp_path.glob("index/*.sst"))) == 1
        assert reasons(feed(engine, list(map(event, STORIES[:80])))) == ["exact"] * 80
