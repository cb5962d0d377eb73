"""The table of verdicts, a rule at a time."""

import pytest

from tests.matching.helpers import (
    DAY,
    START,
    edited,
    event,
    feed,
    open_engine,
    reasons,
    story,
    tombstone,
)

A, B = story("a"), story("b")


def test_a_near_copy_names_its_original_and_the_exact_similarity(judged):
    original = event(A, id="first")
    _, copy = judged(original, event(edited(A, 30), id="second"))
    assert (copy.outcome, copy.reason) == ("duplicate", "near")
    assert (copy.original.id, copy.original.source) == ("first", original.record.source)
    assert copy.original.similarity == 55 / 61


def test_the_most_similar_original_wins_and_on_a_tie_the_earliest(judged):
    left, right = edited(A, 5, 10, 15), edited(A, 40, 45, 50)
    *_, tied, nearer = judged(
        event(left, id="left"), event(right, id="right"), event(A), event(edited(A, 45)),
        threshold=0.6,
    )  # fmt: skip
    assert (tied.original.id, nearer.original.id) == ("left", "right")


def test_similarity_does_not_chain(judged):
    middle, far = edited(A, 5, 15), edited(A, 5, 15, 35, 45)
    assert reasons(judged(event(A), event(middle), event(far))) == ["new", "near", "new"]


def test_a_pair_just_under_the_threshold_is_clean_though_it_shares_bands(judged):
    pair = event(A), event(edited(A, 30))
    assert reasons(judged(*pair, threshold=55 / 61)) == ["new", "near"]
    assert reasons(judged(*pair, threshold=55 / 61 + 0.001)) == ["new", "new"]


def test_threshold_one(judged):
    verdicts = judged(event(A), event(A.upper()), event(edited(A, 59)), threshold=1)
    assert reasons(verdicts) == ["new", "exact", "new"]


def test_short_texts_match_only_their_equal(judged):
    texts = ["cat", "dog", "cat", "", "!!!", "😀", "😢"]
    assert reasons(judged(*map(event, texts))) == [
        "new", "new", "exact", "unchecked", "new", "new", "new",
    ]  # fmt: skip


def test_short_texts_whose_hashes_collide_are_both_kept(tmp_path):
    with open_engine(tmp_path) as engine:
        texts = [f"item{number}" for number in range(250_000)]
        hashes = engine.sign(list(map(event, texts))).columns.texts.shingles.tolist()
        firsts = dict(zip(hashes[::-1], texts[::-1], strict=True))
        text, twin = next(
            (t, firsts[h]) for h, t in zip(hashes, texts, strict=True) if firsts[h] != t
        )
        assert reasons(feed(engine, [event(text), event(twin)])) == ["new", "new"]


def test_near_copies_on_two_partitions_leave_one_clean(judged):
    verdicts = judged(event(A, partition="in:0"), event(edited(A, 3), partition="in:1"))
    assert reasons(verdicts) == ["new", "near"]


def test_scopes_share_neither_copies_nor_ids(judged):
    verdicts = judged(
        event(A, id="1", scope="red"),
        event(A, id="1", scope="blue"),
        event(A, id="2", scope="blue"),
        event(A, id="1", scope=None),
        event(A, id="3", scope="red"),
    )
    assert reasons(verdicts) == ["new", "new", "exact", "unchecked", "exact"]


def test_an_id_that_many_scopes_use_is_still_found_in_each(judged):
    firsts = [event(story(n), id="1", scope=f"tenant{n}") for n in range(100)]
    assert judged(*firsts, event(B, id="1", scope="tenant0"))[-1].reason == "revision"


@pytest.mark.parametrize("direction", [1, -1])
def test_the_window_is_the_greatest_gap_and_copies_do_not_renew_it(judged, direction):
    gaps = [0, 30 * DAY, 30 * DAY + 1]
    verdicts = judged(*(event(A, time=START + direction * gap) for gap in gaps))
    assert reasons(verdicts) == ["new", "exact", "new"]


@pytest.mark.parametrize("id", [None, "1"])
def test_a_record_read_again_is_a_replay(judged, id):
    first, other = event(A, id=id, offset=7), event(B, id=id and "2", offset=7)
    assert reasons(judged(first, first, other)) == ["new", "replay", "new"]


def test_a_resend_is_a_duplicate_and_an_edit_replaces_its_entry(judged):
    verdicts = judged(
        event(A, id="1"), event(A, id="1"), event(edited(A, 9), id="1"), event(B, id="1"),
        event(A, id="2"), event(B, id="3"),
    )  # fmt: skip
    assert reasons(verdicts) == ["new", "exact", "revision", "revision", "new", "exact"]


def test_an_edit_is_kept_even_if_it_now_copies_another(judged):
    verdicts = judged(event(A, id="1"), event(B, id="2"), event(A, id="2"), event(A, id="3"))
    assert reasons(verdicts) == ["new", "new", "revision", "exact"]
    assert verdicts[-1].original.id == "1"


def test_an_edit_is_found_after_any_number_of_others(judged):
    edits = [event(A, id="1", extra=number) for number in range(100)]
    verdicts = judged(*edits, event(edited(A, 9), id="2"))
    assert reasons(verdicts) == ["new", *["revision"] * 99, "near"]
    assert verdicts[-1].original.source == edits[-1].record.source


def test_a_resend_after_the_window_is_new(judged):
    verdicts = judged(event(A, id="1"), event(A, id="1", time=START + 31 * DAY))
    assert reasons(verdicts) == ["new", "new"]


def test_revisions_compare_sets_an_unchanged_recrawl_aside(judged):
    crawls = [event(text, id="1", extra=n) for n, text in enumerate([A, A, edited(A, 9), B])]
    verdicts = judged(*crawls, event(A, id="2"), revisions="compare")
    assert reasons(verdicts) == ["new", "exact", "near", "revision", "new"]


def test_numbers_strict_keeps_an_event_whose_figures_differ(judged):
    texts = [(A, 1.5), (A, 2.5), (edited(A, 9), 2.5)]
    events = [event(f"{text} {sum} billion") for text, sum in texts]
    assert reasons(judged(*events, differences="ignore")) == ["new", "near", "near"]
    strict = judged(*events, numbers="strict")
    assert reasons(strict) == ["new", "new", "near"]
    assert strict[2].original.source == events[1].record.source


@pytest.mark.parametrize("time", [START, START + 2000 * DAY])
def test_a_copy_of_a_deleted_original_is_clean(judged, time):
    verdicts = judged(event(A, id="1"), tombstone("1", time=time), event(A, id="2"))
    assert reasons(verdicts) == ["new", "tombstone", "new"]


def test_a_tombstone_deletes_in_its_scope_or_if_it_has_none_in_all(judged):
    kept = [event(A, id="1", scope=scope) for scope in ("red", "blue")]
    copies = [event(A, id="2", scope=scope) for scope in ("red", "blue")]
    assert reasons(judged(*kept, tombstone("1", scope="red"), *copies))[-2:] == ["new", "exact"]
    assert reasons(judged(*kept, tombstone("1", scope=None), *copies))[-2:] == ["new", "new"]


def test_an_edit_without_text_forgets_the_entry_and_a_dead_letter_does_not(judged):
    first, copy = event(A, id="1"), event(A, id="2")
    assert reasons(judged(first, event("", id="1"), copy)) == ["new", "unchecked", "new"]
    assert reasons(judged(first, event(B, id="1", error="bad"), copy)) == ["new", "error", "exact"]


def test_in_a_table_a_key_moves_between_scopes(judged):
    verdicts = judged(
        event(A, id="k", scope="red"),
        event(A, id="k", scope="blue"),
        event(A, id="j", scope="red"),
        table=True,
    )
    assert reasons(verdicts) == ["new", "revision", "new"]


def test_in_a_table_a_key_without_text_still_gets_its_next_value(judged):
    verdicts = judged(event(A, id="j"), event("", id="k"), event(A, id="k"), table=True)
    assert reasons(verdicts) == ["new", "unchecked", "revision"]


def test_a_released_duplicate_is_kept_once_and_can_be_edited(judged):
    released = event(A, id="2", released=True)
    verdicts = judged(event(A, id="1"), released, released, event(edited(A, 3), id="2"))
    assert reasons(verdicts) == ["new", "released", "replay", "revision"]


def test_lineage_falls_back_on_the_source_and_never_rounds_to_one(tmp_path):
    long = story("long", 100_000)
    events = [event(long, offset=1), event(edited(long, -1), offset=2)]
    with open_engine(tmp_path) as engine:
        lineages = list(map(engine.lineage, events, feed(engine, events)))
    assert lineages == [
        {"source": "in:0:1", "reason": "new"},
        {
            "source": "in:0:2",
            "id": "in:0:2",
            "original_id": "in:0:1",
            "original_source": "in:0:1",
            "original_time": "2020-09-13T12:26:40.000Z",
            "similarity": 0.9999,
            "match": "near",
            "threshold": 0.7,
            "scheme": "word:3/v2",
        },
    ]


@pytest.mark.parametrize("time", [2**63 - 1, -(2**63), -1])
def test_any_record_timestamp_can_be_judged_and_told(tmp_path, time):
    events = [event(A, time=time), event(A, time=time), event(A, time=START)] * 50
    with open_engine(tmp_path) as engine:
        verdicts = feed(engine, events)
        assert reasons(verdicts[:3]) == ["new", "exact", "new"]
        assert engine.lineage(events[1], verdicts[1])["original_time"]


def test_a_file_that_counts_from_the_start_again_is_no_rewind(judged):
    assert reasons(judged(event(A, offset=9), event(edited(A, 3), offset=1)))[1] == "near"


def test_a_withheld_text_leaves_the_entry_as_it_was(judged):
    events = event(A, id="1"), event("", id="1", text_withheld=True), event(A, id="2")
    for table in (False, True):
        assert reasons(judged(*events, table=table)) == ["new", "unchecked", "exact"]
