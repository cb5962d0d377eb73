"""Passages that an event shares with a reference."""

import random

import numpy as np
import pytest

from benchmarks.passages import shared_passages
from benchmarks.scheme import words as tokens_of
from firstcopy import FirstcopyError, deduplicate
from firstcopy.cleaning import ranking, runs
from firstcopy.cleaning.overlap import _starts_of
from firstcopy.corpus.warm_up import warm_up
from tests.corpus.helpers import as_events, saved, words
from tests.files.helpers import entries, run

QUESTION = "Which ferry leaves the northern harbour first when the tide turns after nine at night?"
# Few of each kind, so that runs are shared by chance, and many references have the same one.
PIECES = [
    "tide ", "Tide, ", "ferry. ", "internal ", "internet ", "7 ", "$", "Straße ", "ﬁsh ",
    "cafe\u0301 ", "港", "船", "は", "ก", "ไ", "паром\n",
]  # fmt: skip


def lineages():
    return [entry["lineage"] for entry in entries("duplicates")]


def overlaps(events, references, overlap=13, **settings):
    judged = deduplicate(events, against=references, overlap=overlap, **settings)
    return [row for row in judged if row["reason"] == "overlap"]


def test_every_planted_passage_of_13_words_is_found_and_none_of_12():
    rng = random.Random(1)
    references = [words(rng, rng.choice([13, 14, 40, 3000])) for _ in range(400)]
    texts, places = [], []
    for number, reference in enumerate(references):
        size = 13 - number % 2
        start = rng.choice([0, len(reference) - size, rng.randint(0, len(reference) - size)])
        before, after = rng.sample([0, 50, 4000], 2)
        head = "".join(f"{word} " for word in words(rng, before))
        passage = " ".join(reference[start : start + size])
        texts.append(" ".join([head + passage, *words(rng, after)]))
        places.append((len(head), len(head + passage), passage))
    bench = saved(as_events(map(" ".join, references), "q"), "bench")

    result = run(saved(as_events(texts)), "--against", bench, "--overlap", "13")
    found = [
        (one["id"], one["original_id"], one["passage_start"], one["passage_end"], one["passage"])
        for one in lineages()
    ]
    assert found == [(f"e{n}", f"q{n}", *places[n]) for n in range(0, 400, 2)]
    assert "(200 overlap)" in result.stderr
    assert "200 of them were found in the input" in result.stderr


@pytest.mark.parametrize("overlap", [1, 3, 4, 5])
def test_the_whole_result_is_that_of_brute_force(overlap):
    rng = random.Random(overlap)

    def texts(count, pieces):
        sizes = (rng.choice([0, 2, 12, 60]) for _ in range(count))
        return [
            ("".join(rng.choices(pieces, k=size // 6)), "".join(rng.choices(pieces, k=size)))
            for size in sizes
        ]

    events, references = texts(4500, PIECES), texts(60, PIECES[: overlap * 4])
    events = [(title, f"{text} and {' '.join(words(rng, 2))}") for title, text in events]
    files = [
        saved(({"title": title, "text": text} for title, text in side), name)
        for name, side in (("in", events), ("bench", references))
    ]
    result = run(files[0], "--against", files[1], "--overlap", str(overlap), "--threshold", "1")

    passages, found = shared_passages(events, references, overlap)
    assert 30 < len(passages) < 4400
    assert {
        one["source"]: (one["original_source"], tokens_of("", one["passage"])[0])
        for one in lineages()
    } == {f"in:{at + 1}": (f"bench:{of + 1}", tokens) for at, (of, tokens) in passages.items()}
    assert f"{len(found)} of them were found in the input" in result.stderr
    for one, at in zip(lineages(), passages, strict=True):
        in_text = events[at][1][one["passage_start"] : one["passage_end"]]
        assert one["passage"].endswith(in_text)
        assert in_text == one["passage"] or one["passage_start"] == 0


def test_runs_that_have_one_key_are_told_apart_by_their_words():
    def signed(*texts):
        hashes = np.array([word for text in texts for word in text], np.uint64)
        bounds = np.cumsum([0, *map(len, texts)])
        return runs.Words(
            hashes, np.zeros(len(hashes), int), bounds, np.zeros(len(texts), np.uint64)
        )

    references = signed([1, 2, 3], [4, 5, 6], [1, 2, 4], [4, 5, 6])
    keyed, hashes, _ = runs.runs_of(references, 9)
    same_key = keyed[1] >> np.uint64(32) << np.uint64(32) | keyed & np.uint64(2**32 - 1)
    index = runs.indexed(same_key, hashes, references.bounds, references.scopes)
    assert runs.search(index, signed([9, 4, 5, 6]), 9).tolist() == [[1, 1, 4]]
    assert index.found.tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("letters", "least"),
    [
        ("港湾局今日電動渡船三隻発注北航路", 13),
        ("あいうえおかきくけこさしすせそたちつてとなに", 20),
    ],
)
def test_scripts_without_spaces_have_a_like_width(letters, least):
    events = [f"{' '.join(words(random.Random(n), 30))} {letters[:n]}" for n in (least - 1, least)]
    assert [row["passage"] for row in overlaps(events, [letters])] == [letters[:least]]


def test_the_place_counts_the_characters_of_the_text_as_it_was_written():
    passage = QUESTION.upper().replace(" ", " \u200b\n", 2).rstrip("?")
    text = f"Die Straße … ﬁel e\u0301 🙂 {passage}? {' '.join(words(random.Random(0), 40))}"
    [row] = overlaps([{"title": "Ferries", "text": text}], [f"Question: {QUESTION}"])
    assert text[row["passage_start"] : row["passage_end"]] == row["passage"] == passage
    assert row["similarity"] == 15 / 16


def test_scopes_and_what_is_ignored_hold():
    text = " ".join([QUESTION, *words(random.Random(0), 60)])
    events = [{"text": text, "task": task} for task in "ab"]
    references = [{"text": QUESTION, "task": "b"}, {"text": "Unrelated", "task": "b"}]
    assert [row["task"] for row in overlaps(events, references, scope="task")] == ["b"]
    assert len(overlaps(events, references)) == 2
    assert not overlaps(events, references, ignore=["the northern harbour"])


def test_a_whole_copy_is_named_as_that_and_counts_as_found_however_short():
    bench = saved(as_events([QUESTION, "Why ferries?", "Why not?"], "q"), "bench")
    train = saved(as_events([QUESTION, "why ferries", "Neither", "Neither"]))
    result = run(train, "--against", bench, "--overlap", "13")
    assert [(one["match"], one["against"]) for one in lineages()] == [("exact", True)] * 2
    assert "2 of them were found in the input" in result.stderr
    assert "2 have fewer than 13 words" in result.stderr


def test_a_reference_that_does_not_fit_says_how_much_memory_it_needs():
    references = ["a b " * 100_000] * 14
    with pytest.raises(FirstcopyError, match=r"2,800,000 words\. Set --memory 549MiB"):
        overlaps([QUESTION], references, memory="512MiB")
    assert not overlaps([QUESTION], references, memory="549MiB")


def test_overlap_needs_a_reference():
    assert "--overlap needs a reference" in run(saved([]), "--overlap", "13").stderr


def test_warming_up_compiles_all_that_it_needs():
    warm_up()
    kernels = runs._runs_of, runs._fill, runs._search, _starts_of, ranking._characters
    assert [len(kernel.signatures) for kernel in kernels] == [1] * 5
    text = " ".join([QUESTION, *words(random.Random(0), 60)])
    arguments = "--against", saved([{"text": QUESTION}], "bench"), "--overlap", "13"
    assert "1 overlap" in run(saved([{"text": text}]), *arguments, "--keep", "longest").stderr
    assert [len(kernel.signatures) for kernel in kernels] == [1] * 5
