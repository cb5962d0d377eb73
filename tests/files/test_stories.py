"""Stories, as a run on files and a Python program see them."""

import polars as pl
import pytest

from firstcopy import Deduplicator, FirstcopyError, deduplicate
from tests.files.helpers import content, entries, line, run, save
from tests.matching.helpers import story

FULL = " ".join(story(name) for name in "abcd")
PASSAGE = " ".join(FULL.split()[20:80])
TEXTS = {"full": FULL, "teaser": PASSAGE, "other": story("z"), "copy": FULL}
LINES = [line(id=name, text=text) for name, text in TEXTS.items()]


def test_a_link_removes_nothing_and_is_in_the_lineage_and_the_summary():
    result = run(save(b"".join(LINES)), "--stories", "on", "--lineage", "lineage")
    assert content("clean") == b"".join(LINES[:3])
    assert [(row["story"], row.get("relation")) for row in entries("lineage")] == [
        ("full", None), ("full", "excerpt"), ("other", None), ("full", None),
    ]  # fmt: skip
    assert "2 started a story and 1 joined one (1 excerpt)." in result.stderr


def test_what_is_set_aside_is_counted_among_the_duplicates():
    result = run(save(b"".join(LINES)), "--stories", "on", "--set-aside", "excerpts")
    assert "duplicates  (1 exact, 1 excerpt)" in result.stderr
    assert "2 started a story and 0 joined one." in result.stderr


def test_a_passage_of_the_reference_has_leaked_but_not_one_of_the_test_set():
    other = " ".join(story(name) for name in "wxyz")
    tests = line(text=other) + line(text=" ".join(other.split()[20:80]))
    arguments = "--against", save(LINES[0], "train"), "--stories", "on", "--set-aside", "excerpts"
    run(save(tests + LINES[1]), *arguments)
    assert content("clean") == tests
    assert entries("duplicates")[0]["lineage"]["original_source"] == "train:1"


def test_a_table_gains_the_columns_of_stories():
    frame = pl.DataFrame({"id": list(TEXTS), "text": list(TEXTS.values())})
    rows = deduplicate(frame, stories="on").select("original_id", "story", "relation").rows()
    assert rows[:2] == [(None, "full", None), ("full", "full", "excerpt")]


def test_similar_takes_a_lower_bound_and_gives_the_span():
    draft = f"{story('y')} {PASSAGE} {story('z')}"
    with Deduplicator(stories="on") as deduplicator:
        deduplicator.add({"id": "full", "text": FULL})
        assert [one.relation for one in deduplicator.similar(PASSAGE)] == ["excerpt"]
        assert deduplicator.similar(draft) == []
        [found] = deduplicator.similar(draft, least=0.1)
        assert (found.relation, draft[slice(*found.span)]) == ("similar", PASSAGE)
    with Deduplicator() as deduplicator, pytest.raises(FirstcopyError, match="needs stories"):
        deduplicator.similar(draft, least=0.1)
