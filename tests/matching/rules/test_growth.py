"""Ten times the text is about ten times the work. Work is the lines that plain Python runs."""

import random
import sys

import numpy as np
import pytest

from firstcopy.matching import changes
from firstcopy.matching.stories import pair, relation
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.shingler import Shingler
from tests.matching.helpers import event, story
from tests.matching.stories.texts import reworded

pytestmark = pytest.mark.soak

MOST_GROWTH = 14


def work(function, *arguments):
    lines = 0

    def count(frame, what, _):
        nonlocal lines
        lines += 1
        return count if "firstcopy" in frame.f_code.co_filename else None

    sys.settrace(count)
    try:
        with np.errstate(over="ignore"):
            result = function(*arguments)
    finally:
        sys.settrace(None)
    return lines, result


def repeated(size, sentence, *fillings):
    """Different sentences, each with every filling."""
    starts = [story(seed, 9).capitalize() for seed in range(size)]
    return [" ".join(sentence.format(start, one) for start in starts) for one in fillings]


def quoted(size):
    [text] = repeated(size, "{}.\n", "")
    return text, "".join(f"> {line}\nNo.\n" for line in text.splitlines())


def linked(size):
    return repeated(size, "{} https://a.example/{}.", "one", "two")


RULES = {
    "figure": lambda size: repeated(size, "{} costs {} crowns.", "1,200.5", "1,300.5"),
    "code": lambda size: repeated(size, "{} if a {} b.", "<", ">"),
    "name": lambda size: repeated(size, "{} in {} today.", "Northwick", "Eastmere"),
    "term": lambda size: repeated(size, "{} fares {} today.", "rose", "fell"),
    "negation": lambda size: repeated(size, "{} is {} today.", "safe", "unsafe"),
    "correction": lambda size: repeated(size, "{}.{}", "", " Corrected."),
    "detail": lambda size: repeated(size, "{} in Alder{} today.", "", " and Birch"),
    "addition": lambda size: repeated(size, "{}.{}", "", " Your disk is full."),
    "wording": lambda size: repeated(size, "{} they {} it.", "suggested", "submitted"),
    "reply": quoted,
    "link": linked,
    "a long word": lambda size: [f"{story(1)} {first}{'tu' * 500 * size} end" for first in "xy"],
    "a long number": lambda size: [f"{story(1)} {'1,' * 20 * size}{last} end" for last in "23"],
    "a long list": lambda size: [f"{story(1)} {story(seed, 20 * size).title()}" for seed in (2, 3)],
    "one phrase": lambda size: ["a b c " * 3 * size, "a b c x " * 3 * size],
    "a frame": lambda size: [f"By {story(seed, 20 * size).title()}: {story(1)}" for seed in (2, 3)],
}


@pytest.mark.parametrize("as_title", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_each_rule(monkeypatch, rule, as_title):
    finder = changes.ChangeFinder(EngineSettings())
    monkeypatch.setattr(changes, "_all_changes", changes._all_changes.py_func)
    lines = []
    for size in (45, 450) if not as_title else (4, 40):
        events = [event("", title=one) if as_title else event(one) for one in RULES[rule](size)]
        if not lines:
            finder.compare(*events)  # what it compiles or caches is no work
        count, found = work(finder.compare, *events)
        lines.append(count)
        assert rule in found.kinds or " " in rule or as_title
    assert lines[1] <= MOST_GROWTH * lines[0] * (1 + as_title)


def retold(words):
    rng = random.Random(0)
    terms = [rng.choice(["rose", "March", "red", "north"]) for _ in range(words)]
    text = " ".join(
        f"{word} {term}" for word, term in zip(story(1, words).split(), terms, strict=True)
    )
    return text, reworded(text, range(0, 2 * words, 6), 2)


RELATIONS = {
    pair.EXCERPT: lambda words: (story(1, words), story(1, words // 2)),
    pair.EXTENSION: lambda words: (story(1, words // 2), story(1, words)),
    pair.REWRITE: retold,
}


def relate(original, *events):
    signed = Shingler(EngineSettings()).shingle([""] * (1 + len(events)), [original, *events])
    both = relation.tokenised(signed.texts, signed.title_lengths)
    pairs = np.array([[index, 0] for index in range(1, 1 + len(events))])
    lines, results = work(relation.relate, pairs, both, both, signed)
    return lines, set(results[:, relation.RELATION].tolist())


@pytest.fixture
def _plain_python(monkeypatch):
    monkeypatch.setattr(relation, "_relate_all", relation._relate_all.py_func)
    monkeypatch.setattr(relation, "borrowed", lambda arrays: arrays)
    relate(story(1), story(1))


@pytest.mark.usefixtures("_plain_python")
@pytest.mark.parametrize("expected", RELATIONS)
def test_each_relation(expected):
    (few, found), (many, found_again) = (relate(*RELATIONS[expected](size)) for size in (200, 2000))
    assert found == found_again == {expected}
    assert many <= MOST_GROWTH * few


@pytest.mark.usefixtures("_plain_python")
def test_passages_of_one_long_text_do_not_each_read_all_of_it():
    lines = []
    for size in (6000, 60_000):
        words = story(1, size).split()
        passages = [" ".join(words[start : start + 50]) for start in range(0, size, 1500)]
        count, found = relate(" ".join(words), *passages)
        lines.append(count)
        assert found == {pair.EXCERPT}
    assert lines[1] <= MOST_GROWTH * lines[0]
