import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.scheme import shingles
from benchmarks.score import Scorer, lineages_in

SAME = [
    ("See (https://a.example/b_(c)) for fares, or www.a.example.", "see for fares or"),
    ("https://a.example/one?utm_source=feed", "http://www.a.example/one/"),
    ("the new time-\n table is out", "The new timetable is out!"),
    ("أَهْلاً بالعـالم یا صديقي", "اهلا بالعالم يا صديقي"),
    ("שָׁלוֹם לכל העולם", "שלום לכל העולם"),
    ("gate ٤٢ opens at ९", "gate 42 opens at 9"),
]
UNLIKE = [
    ("https://a.example/two", "https://a.example/three"),
    ("the Anglo-\nSaxon hoard", "the anglosaxon hoard"),
    ("down to -5 tonight", "down to 5 tonight"),
]


def test_the_scorer_and_the_product_read_texts_alike(tmp_path):
    texts = [text for pair in SAME + UNLIKE for text in pair]
    events = [{"id": number, "text": text} for number, text in enumerate(texts)]
    duplicates = tmp_path / "duplicates"
    command = [sys.executable, "-m", "firstcopy", "file", "-", "--clean", tmp_path / "clean"]
    command += ["--duplicates", duplicates, "--differences", "ignore", "--boilerplate", "off"]
    subprocess.run(command, input="\n".join(map(json.dumps, events)), text=True, check=True)

    lineages = lineages_in(duplicates)
    assert [int(lineage["id"]) for lineage in lineages] == list(range(1, 2 * len(SAME), 2))
    assert list(Scorer(events).faults(lineages, 0.7)) == []


def test_each_kind_of_fault_is_found():
    texts = ["a b c d", "a b c d", "w x y z", "a b c d", "a b c d"]
    scorer = Scorer({"id": number, "text": text} for number, text in enumerate(texts))
    lineages = [
        {"id": "2", "original_id": "0", "similarity": 0},
        {"id": "3", "original_id": "0", "similarity": 0.9},
        {"id": "4", "original_id": "3", "similarity": 1},
    ]
    assert list(scorer.faults(lineages, 0.7)) == [
        ("wrong_drops", "2", "0", 0),
        ("wrong_scores", "3", "0", 1),
        ("wrong_originals", "4", "3", 1),
        ("missed", "1", "0", 1),
    ]


@pytest.mark.parametrize("threshold", [0.5, 0.7, 0.9, 1])
def test_misses_are_those_of_comparing_all_pairs(threshold):
    rng = random.Random(0)
    texts = [" ".join(rng.choices("abc", k=rng.randint(1, 30))) for _ in range(300)]
    sets = [shingles("", text) for text in texts]
    expected = [
        str(place)
        for place, own in enumerate(sets)
        if any(len(own & other) / len(own | other) >= threshold for other in sets[:place])
    ]
    scorer = Scorer({"id": number, "text": text} for number, text in enumerate(texts))
    assert expected
    assert [missed for _, missed, *_ in scorer.faults([], threshold)] == expected


def test_the_scorer_loads_nothing_of_the_product():
    check = "import sys, benchmarks.score; sys.exit('firstcopy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=Path(__file__).parents[2], check=True)
