import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from firstcopy import Deduplicator, FirstcopyError
from tests.matching.helpers import edited, reasons, story

A, B = story("a"), story("b")


def test_events_are_mappings_bytes_or_texts():
    with Deduplicator(text="story.body") as deduplicator:
        value = json.dumps({"story": {"body": A}}).encode()
        verdicts = deduplicator.add_all(
            [{"id": 7, "story": {"body": A}}, value, edited(A, 9), b"{"]
        )
    assert reasons(verdicts) == ["new", "exact", "near", "error"]
    assert verdicts[2].original.id == "7"


def test_it_gives_the_verdicts_of_the_file_command(tmp_path):
    events = [
        {"id": n, "text": edited(story(n % 40), *range(n % 7, 60, 59 - n // 5))} for n in range(250)
    ]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    command = ["file", "in.jsonl", "--clean", "clean", "--duplicates", "duplicates"]
    subprocess.run([sys.executable, "-m", "firstcopy", *command], cwd=tmp_path, check=True)
    lineages = [
        json.loads(line)["lineage"] for line in (tmp_path / "duplicates").read_text().splitlines()
    ]
    with Deduplicator() as deduplicator:
        verdicts = enumerate(deduplicator.add_all(events))
    pairs = [
        (str(n), verdict.original.id) for n, verdict in verdicts if verdict.outcome == "duplicate"
    ]
    assert 40 < len(pairs) < 210
    assert pairs == [(lineage["id"], lineage["original_id"]) for lineage in lineages]


def test_a_state_directory_outlives_it(tmp_path):
    for reason in ("new", "exact"):
        with Deduplicator(state_dir=tmp_path) as deduplicator:
            assert deduplicator.add(A).reason == reason
    with pytest.raises(FirstcopyError, match="closed"):
        deduplicator.add(A)


def test_similar_remembers_nothing_and_forget_forgets():
    with Deduplicator() as deduplicator:
        assert deduplicator.similar(A) == []
        assert deduplicator.add({"id": 1, "text": A}).reason == "new"
        assert [original.id for original in deduplicator.similar(edited(A, 9))] == ["1"]
        deduplicator.forget(1)
        assert deduplicator.similar(A) == []


def test_a_source_that_fails_leaves_its_events_unjudged():
    with Deduplicator() as deduplicator:
        with pytest.raises(ZeroDivisionError):
            deduplicator.add_all({"id": 1 / left, "text": A} for left in range(5000, -1, -1))
        assert deduplicator.add(A).reason == "new"


def test_of_copies_from_many_threads_one_is_kept():
    with Deduplicator() as deduplicator, ThreadPoolExecutor(4) as pool:
        assert reasons(pool.map(deduplicator.add, [A, B] * 50)).count("new") == 2


def test_a_misspelt_setting_is_refused_with_the_nearest():
    with pytest.raises(FirstcopyError, match="threshold"):
        Deduplicator(treshold=0.8)


def archive(name):
    times = range(1_600_000_000, 1_600_900_000, 300)
    return [{"id": f"{name}{at}", "text": story(at, 12), "at": at} for at in times]


def test_one_call_sees_all_its_events_and_a_later_one_is_told_what_expired(caplog):
    with Deduplicator(time="at", window="1d") as deduplicator:
        assert reasons(deduplicator.add_all(archive("a") + archive("b"))).count("exact") == 3000
        assert deduplicator.late == 0 and not caplog.records

        missed = reasons(deduplicator.add_all(archive("c"))).count("new")
        assert deduplicator.late == missed > 2000
        assert caplog.text.count("have expired") == 1
