"""`firstcopy learn`, and the settings that it prints."""

import json
import random
from pathlib import Path

import pytest

from firstcopy.matching.learning import KINDS, Answer, learn
from tests.files.helpers import entries, firstcopy, line, run, save
from tests.matching.helpers import story

CHANGES = {"wording": ("backed", "urged"), "name": ("Alder", "Birchmoor"), "figure": ("3", "5")}


@pytest.fixture(autouse=True)
def _in_a_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pair(seed, kind, field="text"):
    return [{field: f"{story(seed)} {one} {story(-seed - 0.5)}"} for one in CHANGES[kind]]


def answers(*groups, field="text"):
    rows = [(kind, label) for kind, label, count in groups for _ in range(count)]
    return b"".join(
        line(**dict(zip(("original", "event"), pair(seed, kind, field), strict=True)), label=label)
        for seed, (kind, label) in enumerate(rows)
    )


def test_what_it_prints_is_a_configuration_that_allows_what_the_copies_had():
    learnt = firstcopy("learn", save(answers(("wording", "copy", 12), ("figure", "distinct", 8))))
    assert (
        "Allowed: an event that has other wording (wording). In the answers: 12 copy"
        in learnt.stderr
    )
    assert "Still kept: an event that has another figure or date (figure)" in learnt.stderr
    Path("learned.yaml").write_text(learnt.stdout)

    feed = [event for seed, kind in enumerate(CHANGES, 100) for event in pair(seed, kind)]
    run(save(b"".join(line(**event) for event in feed)), "--config", "learned.yaml")
    assert [one["lineage"]["source"] for one in entries("duplicates")] == ["in:2"]


def test_a_feed_without_copies_gets_the_defaults():
    learnt = firstcopy("learn", save(answers(("wording", "distinct", 20))))
    assert learnt.stdout == "allow: []\n"
    assert run(save(line(text="a")), "--config", save(learnt.stdout.encode(), "c")).exit_code == 0


def test_a_file_as_windows_saves_it_and_other_fields_give_the_same():
    groups = ("name", "copy", 15), ("figure", "distinct", 5)
    expected = firstcopy("learn", save(answers(*groups))).stdout
    saved = b"\xef\xbb\xbf" + answers(*groups).replace(b'"copy"', b'" Copy"').replace(
        b"\n", b"\r\n\r\n"
    )
    assert "name" in expected and firstcopy("learn", save(saved)).stdout == expected
    assert firstcopy("learn", save(answers(*groups, field="a")), "--text", "a").stdout == expected


def test_one_pair_counts_once_and_by_its_last_answer():
    once = answers(("name", "copy", 1))
    assert firstcopy("learn", save(once * 20)).stdout == "allow: []\n"
    changed = firstcopy("learn", save(once + once.replace(b'"copy"', b'"distinct"')))
    assert changed.stderr.startswith("Answers: 0 copy, 1 distinct.")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "maybe"}, 'in:2: the label is "maybe"'),
        ({"label": None}, "in:2: Expected `str`"),
        (
            {"event": {"summary": "x"}},
            "in:2: cannot read the event: no text in text, body, content",
        ),
    ],
)
def test_a_line_that_is_no_answer_is_named(change, message):
    good = answers(("name", "copy", 1))
    result = firstcopy("learn", save(good + line(**json.loads(good) | change)))
    assert (result.exit_code, result.stdout) == (1, "") and message in result.stderr


def test_pairs_that_are_not_similar_teach_nothing():
    unlike = line(original={"text": story(1)}, event={"text": story(2)}, label="copy")
    result = firstcopy("learn", save(unlike))
    assert result.exit_code == 1 and "1 pair below the threshold" in result.stderr


@pytest.mark.parametrize("seed", range(20))
def test_a_kind_needs_a_copy_to_show_for_it_and_few_answers_against_it(seed):
    rng = random.Random(seed)
    given = [
        Answer(frozenset(rng.sample(KINDS, rng.randint(1, 2))), rng.random() < 0.3 + seed / 28)
        for _ in range(20)
    ]
    allowed = {*learn(given).allow}
    seen = {kind for answer in given if answer.is_copy for kind in answer.kinds}
    assert allowed - seen <= {"wording", "addition", "detail"}
    dropped = [answer.is_copy for answer in given if answer.kinds <= allowed]
    assert dropped.count(False) <= len(dropped) / 3
