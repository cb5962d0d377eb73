"""A test set against a training set."""

import pytest

from tests.corpus.helpers import variants
from tests.events.helpers import COPY, OTHER, STORY
from tests.files.helpers import FIRST, SECOND, THIRD, content, entries, firstcopy, line, run, save
from tests.files.tables import write


def originals():
    return [
        (e["lineage"]["source"], e["lineage"]["original_source"]) for e in entries("duplicates")
    ]


def test_only_what_resembles_the_reference_is_set_aside_whatever_its_id():
    train = write("train.parquet", [{"id": 0, "text": "Unrelated"}, {"id": 1, "text": STORY}])
    tests = [line(id=n, text=text) for n, text in enumerate([OTHER, COPY, OTHER, STORY])]
    result = run(save(b"".join(tests)), "--against", train)
    assert content("clean") == tests[0] + tests[2]
    assert originals() == [("in:2", "train.parquet:2"), ("in:4", "train.parquet:2")]
    assert "The reference has 2 events." in result.stderr


def test_every_event_of_the_reference_counts_even_a_copy_or_an_earlier_version():
    words = [f"w{n}x".replace("0", "o") for n in range(130)]
    first, second, third = (" ".join(words[start : start + 100]) for start in (0, 14, 28))
    train = line(id=1, text=first) + line(id=2, text=second) + line(id=2, text=OTHER)
    run(save(line(text=third)), "--against", save(train, "train"), "--against", save(FIRST, "more"))
    assert originals() == [("in:1", "train:2")]


def test_neither_age_nor_a_changed_figure_hides_a_leak():
    text = f"{STORY} It will cost {{}} million in all. {OTHER}"
    train = save(line(text=text.format(48), at="1999-01-01") + line(text="x", at="?"), "train")
    arguments = (
        save(line(text=text.format(84), at="2024-01-01")),
        "--against",
        train,
        "--time",
        "at",
    )
    assert "(1 near)" in run(*arguments).stderr
    assert "(1 differs)" in run(*arguments, "--differences", "keep").stderr


def test_scopes_hold():
    train = save(line(text=STORY, task="a"), "train")
    tests = line(text=STORY, task="b") + line(text=STORY, task="a")
    run(save(tests), "--against", train, "--scope", "task")
    assert originals() == [("in:2", "train:1")]


def test_a_reference_that_cannot_be_read_does_not_pass_for_a_clean_bill():
    result = run(save(FIRST), "--against", save(line(question=STORY), "train"))
    assert "Error: --against: no text in the only event" in result.stderr
    result = run("in", "--against", save(THIRD + b"{cut\n", "train"))
    assert (result.exit_code, "train:2: not valid JSON" in result.stderr) == (1, True)
    assert run("in", "--against", "train", "--dead-letter", "dead").exit_code == 0
    assert entries("dead")[0]["lineage"]["source"] == "train:2"
    assert "has no events" in run("in", "--against", save(b"", "train")).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--window", "7d"], "--against has no window"),
        (["--state-dir", "state"], "--against remembers nothing"),
        (["--clean", "train"], "is the same file as"),
        (["--against", "in"], "is the same file as"),
    ],
)
def test_what_does_not_go_with_a_reference_is_refused(arguments, message):
    assert message in run(save(FIRST), "--against", save(SECOND, "train"), *arguments).stderr


@pytest.mark.parametrize("duplicates", ["leaks.jsonl", "leaks.csv"])
@pytest.mark.parametrize("tool", [["audit"], ["explain", "a"], ["release", "a"]])
def test_the_tools_refuse_such_a_run(tool, duplicates):
    arguments = save(FIRST), "--clean", "clean", "--duplicates", duplicates
    firstcopy("file", *arguments, "--against", save(SECOND, "train"))
    result = firstcopy(*tool, *arguments)
    assert (result.exit_code, "a run with --against" in result.stderr) == (2, True)


def test_the_summary_says_when_a_cap_may_have_hidden_a_copy():
    texts = variants(0, 200, [8])
    test = save(line(text=f"{texts[0]} more"))
    train = save(b"".join(line(text=text) for text in texts), "train")
    summary = run(test, "--against", train).stderr
    assert "At least 1 event met a cap" in summary
    assert "firstcopy pairs --against has no caps" in summary
    assert "met a cap" not in run(test, "--against", save(line(text=texts[0]), "few")).stderr
    assert "firstcopy pairs has no caps" in run(train, "--threshold", "0.9").stderr
