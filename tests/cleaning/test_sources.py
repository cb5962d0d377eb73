"""Several sources and tenants, in Python, with a reference, and with --keep."""

import polars as pl

from firstcopy import Deduplicator, deduplicate
from tests.corpus.helpers import rows_in, saved
from tests.files.helpers import run
from tests.matching.helpers import story

A = story("a")
SHORTER = " ".join(A.split()[:54])
PREFERRED = {"origin": "feed", "prefer": ["cms", "wire"]}


def column(name, rows, **settings):
    return deduplicate(pl.DataFrame(rows), **settings)[name].to_list()


def test_a_preferred_row_names_the_one_that_it_replaces():
    rows = {"id": [1, 2, 3], "feed": ["rss", "cms", "wire"], "text": [A] * 3}
    assert column("reason", rows, **PREFERRED) == ["new", "preferred", "exact"]
    assert column("replaces", rows, **PREFERRED) == [None, 1, None]
    with Deduplicator(**PREFERRED) as deduplicator:
        assert deduplicator.annotate(pl.DataFrame(rows))["replaces"].to_list() == [None, "1", None]
        verdict = deduplicator.add({"feed": "wire", "text": A})
    assert (verdict.original.id, verdict.original.origin) == ("2", "cms")


def test_under_keep_the_best_origin_comes_first_so_that_one_copy_is_left():
    rows = {"feed": ["rss", "wire", "wire"], "text": [f"{A} and more", SHORTER, A]}
    assert column("cluster", rows, keep="longest", preset="plain", **PREFERRED) == [2, 2, 2]
    files = saved([{"text": A}], "rss.jsonl"), saved([{"text": SHORTER}], "cms.jsonl")
    run(
        *files,
        "--keep",
        "longest",
        "--prefer",
        "cms",
        "--preset",
        "plain",
        "--lineage",
        "out.jsonl",
    )
    assert [row["cluster"] for row in rows_in()] == ["cms.jsonl:1"] * 2


def test_the_settings_of_each_scope_hold_under_keep():
    rows = {"site": [*"aabbcc"], "city": [*"xyxyxy"], "text": [SHORTER, A] * 3}
    scopes = {"b": {"distinct_by": "city"}, "c": {"threshold": 0.95}}
    assert column("cluster", rows, keep="longest", scope="site", scopes=scopes) == [
        1,
        1,
        2,
        3,
        4,
        5,
    ]


def test_a_reference_may_have_fields_of_its_own_and_no_scope_gives_it_a_window():
    rows = {"site": ["a"], "at": ["1999-01-01"], "text": [A]}
    settings = {
        "inputs": {"against": {"text": "question", "id": "number"}},
        "scopes": {"a": {"window": "1d"}},
        "against": [{"number": 7, "site": "a", "question": A}],
    }
    assert column("reference_id", rows, scope="site", time="at", keep="first", **settings) == [7]


def test_a_passage_is_placed_by_the_patterns_of_its_scope():
    passage = " ".join(A.split()[:13])
    rows = {"site": ["a", "b"], "text": [f"ADVERT {passage} {story('b')}"] * 2}
    settings = {"scope": "site", "scopes": {"b": {"ignore_pattern": "ADVERT"}}, "overlap": 13}
    against = [{"site": site, "text": A} for site in "ab"]
    assert column("passage", rows, against=against, **settings) == [passage] * 2
