"""Which copy is kept."""

import random
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from firstcopy import FirstcopyError, deduplicate
from firstcopy.cleaning import ordering
from tests.corpus.helpers import families, rows_in, saved, words
from tests.files.helpers import entries, files, run
from tests.files.tables import write
from tests.matching.helpers import story

A, B = story("a"), story("b")
SHORTER = " ".join(A.split()[:54])
ORDERS = {
    "longest": lambda event: -len(event["title"] + event["text"]),
    "max:about.score": lambda event: -event["about"]["score"],
}


def corpus(count):
    rng = random.Random(0)
    return [
        {
            "id": f"e{number}",
            "title": rng.choice(["", "Ferries", "Паромы"]),
            "text": text,
            "about": {"score": rng.randint(-20, 20) / 4},
            "at": f"2024-01-{rng.randint(1, 28):02}",
            "site": rng.choice("aab"),
        }
        for number, text in enumerate(families(0, count))
    ]


def verdicts(*arguments):
    assert run(*arguments, "--lineage", "lineage").exit_code == 0
    names = "outcome", "reason", "original_id", "similarity", "difference", "story"
    return {row["id"]: [row.get(name) for name in names] for row in rows_in("lineage")}


def kept(rows, keep, **settings):
    return [row["cluster"] for row in deduplicate(rows, keep=keep, **settings)]


@pytest.mark.parametrize(
    ("keep", "flags"),
    [
        ("longest", ["--preset", "plain"]),
        ("longest", ["--stories", "on", "--set-aside", "excerpts"]),
        ("max:about.score", ["--time", "at", "--window", "7d", "--scope", "site"]),
    ],
)
def test_the_verdicts_are_those_of_a_run_in_that_order(keep, flags, monkeypatch):
    monkeypatch.setattr(ordering, "MOST_ROOM", 1)  # a sorted run for each batch
    events = corpus(4500)
    expected = verdicts(saved(sorted(events, key=ORDERS[keep])), *flags)
    assert expected != verdicts(saved(events), *flags)
    found = verdicts(saved(events[:700], "one"), saved(events[700:], "two"), "--keep", keep, *flags)
    assert found == expected
    assert list(found) == [event["id"] for event in events]
    assert entries("clean") == [event for event in events if found[event["id"]][0] == "clean"]
    copies = [event for event in events if found[event["id"]][0] == "duplicate"]
    assert [entry["event"] for entry in entries("duplicates")] == copies


@pytest.mark.parametrize(
    "rising",
    [
        [None, -1e300, -2, -0.5, 0, 0.25, 3, float(2**80)],
        ["", "-3", "9", "10", "10.5", "1e3"],
        [2**62, 2**62 + 1, 2**62 + 2],
        [False, True],
        ["2023-12-31T23:00:00Z", "2023-12-31T23:30:00-02:00", "2 Jan 2024 00:00 GMT"],
    ],
)
def test_the_greatest_number_or_time_wins(rising):
    for count in range(2, len(rising) + 1):
        rows = [{"text": A, "score": value} for value in [*rising[:count], rising[count - 1]]]
        assert set(kept(rows, "max:score")) == {count - 1}


def test_the_field_is_found_in_a_header_as_the_others_are():
    write("in.csv", [{"Id": "a", "Text": A, " Score": 1}, {"Id": "b", "Text": A, " Score": 2}])
    assert run("in.csv", "--keep", "max:score").exit_code == 0
    assert [row["id"] for row in entries("clean")] == ["b"]


def test_a_field_that_orders_nothing_is_refused():
    with pytest.raises(FirstcopyError, match="no event has a value in scor"):
        kept([{"text": A, "score": 1}], "max:scor")
    with pytest.raises(FirstcopyError, match='python:2: its score is "high"'):
        kept([{"text": A, "score": 1}, {"text": B, "score": "high"}], "max:score")


def test_length_is_in_characters_without_markup():
    assert kept([f"<p class='wide'>{SHORTER}</p>", A], "longest") == [1, 1]
    assert kept([f"{A} ———", f"{A} ....."], "longest") == [1, 1]


def test_ids_are_labels_so_that_the_longest_version_is_kept():
    rows = [{"id": 1, "text": text} for text in (SHORTER, A, B)]
    assert [row["reason"] for row in deduplicate(rows, keep="longest")] == ["near", "new", "new"]
    assert [row["reason"] for row in deduplicate(rows, keep="first")][1:] == ["revision"] * 2


def test_tables_get_the_id_of_the_copy_that_was_kept(monkeypatch):
    rows = [{"id": n, "text": text} for n, text in enumerate([SHORTER, B, A, None])]
    arguments = "--keep", "longest", "--clean", "clean.parquet", "--duplicates", "copies.parquet"
    run(write("in.parquet", rows), *arguments)
    assert pq.read_table("clean.parquet").to_pylist() == [
        row | {"cluster": str(row["id"])} for row in rows[1:]
    ]
    assert pq.read_table("copies.parquet")["cluster"].to_pylist() == ["2"]
    monkeypatch.delattr(ordering, "_rank")  # the refusal comes before any work
    result = run("clean.parquet", "--keep", "longest", "--clean", "again.parquet")
    assert "has a column cluster of its own" in result.stderr


def test_unreadable_events_keep_their_place():
    Path("in").write_text(f'{{"text": "{SHORTER}"}}\n{{cut\n{{"text": "{A}", "n": 1}}\n')
    found = verdicts("in", "--keep", "max:n", "--dead-letter", "dead")
    assert [verdict[1] for verdict in found.values()] == ["near", "error", "new"]
    assert entries("dead")[0]["event"] == "{cut"


def test_what_an_earlier_run_kept_stays_the_original():
    run(saved([{"id": "old", "text": SHORTER}], "monday"), "--state-dir", "state")
    today = saved([{"id": "a", "text": A}, {"id": "b", "text": B}], "tuesday")
    found = verdicts(today, "--state-dir", "state", "--keep", "longest")
    assert (found["a"][2], found["b"][1]) == ("old", "new")
    assert verdicts(today, "--state-dir", "state")["b"][1] == "replay"


def test_one_run_removes_a_reference_and_the_copies_and_no_leak_stands_for_a_copy():
    question = " ".join(words(random.Random(0), 13))
    long = story("long", 300)
    texts = {"short": long.rpartition(" ")[0], "clean": long, "leak": f"{long} {question}"}
    train = saved({"id": id, "text": text} for id, text in texts.items())
    arguments = "--against", saved([{"id": "q", "text": question}], "bench"), "--overlap", "13"
    assert verdicts(train, *arguments)["short"][0] == "clean"
    verdicts(train, *arguments, "--keep", "longest", "--preset", "plain")
    assert [
        [row.get(name) for name in ("reason", "original_id", "against", "cluster")]
        for row in rows_in("lineage")
    ] == [
        ["near", "clean", False, "clean"],
        ["new", None, None, "clean"],
        ["overlap", "q", True, None],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-", "--keep", "longest"], "--keep longest reads the input twice"),
        (["in", "--keep", "shortest"], "expected first, longest or max:FIELD"),
        (["in", "--keep", "max:"], "expected first, longest or max:FIELD"),
        (["in", "--keep", "longest", "--revisions", "keep"], "Leave out --revisions"),
        (["in", "--keep", "max:n", "--format", "text"], "--format text has no fields"),
    ],
)
def test_what_cannot_be_put_in_order_is_refused(arguments, message, monkeypatch):
    saved([{"text": A}], "in")
    arguments = ["/dev/null" if one == "-" else one for one in arguments]
    assert message in run(*arguments).stderr
    assert files() == ["in"]


@pytest.mark.parametrize("later", [[A], [A, SHORTER], [A, B, B]])
def test_an_input_that_changes_between_its_readings_fails_the_run(later, monkeypatch):
    judge = ordering._judge

    def judge_and_change(*arguments):
        judge(*arguments)
        saved(({"text": text} for text in later), "in")

    monkeypatch.setattr(ordering, "_judge", judge_and_change)
    result = run(saved([{"text": A}, {"text": B}], "in"), "--keep", "longest")
    assert (result.exit_code, "it changed in between" in result.stderr) == (1, True)
    assert files() == ["in"]
