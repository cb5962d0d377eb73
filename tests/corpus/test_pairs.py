import csv
import errno
import random
import tempfile
from pathlib import Path

import pytest

from firstcopy.corpus import join, prefixes, search
from firstcopy.corpus.join import Join
from firstcopy.corpus.warm_up import warm_up
from tests.corpus.helpers import (
    as_events,
    assert_nearly_all,
    edited,
    exact_pairs,
    families,
    firstcopy,
    rows_in,
    saved,
    variants,
    words,
)

STORY = "the harbour office gives notice that the east quay is closed until further notice"


def run(*arguments):
    return firstcopy("pairs", "--output", "out.jsonl", *arguments)


def pairs(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return rows_in()


def names(rows):
    return sorted((row["id"], row["other_id"]) for row in rows)


@pytest.mark.parametrize("threshold", [0.5, 0.7, 0.9, 1])
def test_it_has_the_exact_scorers_pairs_and_no_others(threshold):
    events = as_events(families(1, 600) + variants(2, 150, range(40)))
    assert_nearly_all(
        pairs(saved(events), "--threshold", threshold), exact_pairs(events, threshold)
    )


def test_no_cap_drops_the_pairs_of_a_text_with_many_copies():
    assert len(set(names(pairs(saved(as_events([STORY] * 400)))))) == 400 * 399 // 2


@pytest.mark.parametrize("against", [False, True])
def test_little_room_changes_nothing(monkeypatch, against):
    texts = families(3, 300) + variants(4, 80, range(20))
    arguments = [saved(as_events(texts))]
    if against:
        arguments = [saved(as_events(texts[::2])), "--against", saved(as_events(texts[1::2]), "r")]
    roomy = names(pairs(*arguments))
    monkeypatch.setattr(join, "room_in", lambda memory: 2000)
    assert names(pairs(*arguments)) == roomy
    assert len(roomy) > 1000


def test_long_copies_are_read_once_for_each_pair_and_not_for_each_band(monkeypatch):
    rng, read, unpack = random.Random(0), [], search.Columns.of
    text = " ".join(words(rng, 2000))
    monkeypatch.setattr(
        search.Columns, "of", lambda some, of: read.extend(some) or unpack(some, of)
    )
    monkeypatch.setattr(join, "room_in", lambda memory: 12_000)  # for one of them
    events = as_events([edited(rng, text, 0.02) for _ in range(8)])
    assert len(set(names(pairs(saved(events))))) == 28
    assert len(read) == 2 * 28


def test_against_compares_neither_side_with_itself():
    texts = families(5, 500) + variants(6, 120, range(30))
    train, test = as_events(texts[::2], "train"), as_events(texts[1::2], "test")
    across = {
        pair: similarity
        for pair, similarity in exact_pairs(train + test, 0.7).items()
        if pair[0].startswith("test") and pair[1].startswith("train")
    }
    assert_nearly_all(pairs(saved(test), "--against", saved(train, "train.jsonl")), across)


def test_equal_ids_on_the_two_sides_mean_nothing():
    reference = saved(as_events([STORY, "something else altogether"]), "train.jsonl")
    rows = pairs(saved(as_events([STORY, "nothing like that"])), "--against", reference)
    assert rows == [{"id": "e0", "other_id": "e0", "similarity": 1}]


def test_an_empty_reference_gives_no_pairs():
    assert pairs(saved(as_events([STORY] * 2)), "--against", saved([], "train.jsonl")) == []


def test_pairs_stay_within_their_scope():
    events = [
        {"id": at, "site": site, "text": STORY} for at, site in enumerate(["a", "b", "a", None])
    ]
    result = run(saved(events), "--scope", "site")
    assert names(rows_in()) == [("2", "0")]
    assert "1 event had no text or no scope" in result.stderr


def test_what_the_rules_would_keep_is_a_pair_all_the_same():
    events = as_events([f"{STORY} at 5", f"{STORY} at 6"])
    assert names(pairs(saved(events))) == [("e1", "e0")]


def test_a_text_of_one_shingle_is_paired_only_with_its_equal():
    events = as_events(["Hello, world", "hello world", "hello", "", ""])
    assert names(pairs(saved(events), "--threshold", 0.5)) == [("e1", "e0")]


def test_an_event_without_an_id_goes_by_its_source():
    run(saved([{"text": STORY}] * 2), "--output", "out.csv")
    [row] = csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row == {"id": "in.jsonl:2", "other_id": "in.jsonl:1", "similarity": "1.0"}


def test_an_unreadable_line_is_named_and_fails_the_run():
    with Path(saved(as_events([STORY] * 2))).open("a") as file:
        file.write("{broken\n")
    result = run("in.jsonl")
    assert (result.exit_code, names(rows_in())) == (1, [("e1", "e0")])
    assert "in.jsonl:3" in result.stderr


def test_a_reference_without_text_is_an_error_that_leaves_the_output_alone():
    Path("out.jsonl").write_text("earlier")
    result = run(saved(as_events([STORY])), "--against", saved([{"prose": STORY}], "train.jsonl"))
    assert result.exit_code == 1
    assert "they have prose. Set --text." in result.stderr
    assert Path("out.jsonl").read_text() == "earlier"


def test_the_output_may_not_be_the_reference():
    result = run(saved(as_events([STORY])), "--against", saved(as_events([STORY]), "out.jsonl"))
    assert "is the same file as" in result.stderr


def test_a_setting_without_bearing_is_refused_as_a_flag_and_passed_over_in_a_file():
    saved([{"id": at, "text": STORY, "when": "never"} for at in range(2)])
    assert "--window has no effect on `firstcopy pairs`" in run("in.jsonl", "--window", "1d").stderr
    Path("all.yaml").write_text("time: when\nwindow: 1d\nclean: kept.jsonl\n")
    assert names(pairs("in.jsonl", "--config", "all.yaml")) == [("1", "0")]


def test_a_full_disk_is_explained_and_tidied(monkeypatch, tmp_path):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(Join, "add", full)
    assert "No space left on device. Set TMPDIR" in run(saved(as_events([STORY]))).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_warming_up_compiles_all_that_it_needs():
    warm_up()
    kernels = prefixes._probe, search._similarities
    compiled = [len(kernel.signatures) for kernel in kernels]
    pairs(saved(as_events(families(7, 50) + variants(8, 90, [3]))))
    assert compiled == [len(kernel.signatures) for kernel in kernels] == [1, 1]
