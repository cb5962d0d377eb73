"""The file: its search, its verdicts, its window, and what a take-down leaves of a text."""

import random
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from firstcopy.errors import FirstcopyError
from firstcopy.web.review.index import fulltext
from firstcopy.web.review.index.database import claimed
from firstcopy.web.review.index.expiry import sweep
from firstcopy.web.review.index.search import SearchQuery, first_hit
from tests.web.review.index import HOUR, START, Index, arrival, duplicate

TEXTS = {
    "english": "The harbour's new ferry-boat isn't near: AND OR NOT 1,250.5 crowns",
    "french": "Le café a fermé, Straße",
    "russian": "Ёлка на ПЛОЩАДИ",
    "chinese": "港务局订购了三艘电动渡轮abc",
    "japanese": "新しいﾌｪﾘｰが就航",
    "korean": "항만청이 여객선을 주문했다",
    "thai": "การท่าเรือสั่งซื้อเรือไฟฟ้าสามลำ",
    "arabic": "طلبت الهيئة ثلاث عبَّارات كهربـــائية",
    "hamza": "أعلن الأمير إنشاء الميناء",
    "escaped": "Smith &amp; Sons can&#39;t sail",
    "wrapped": "a maritime\n  museum on the water-\nfront",
    "hindi": "बंदरगाह ने तीन नौकाएँ मँगाईं",
}


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setattr(fulltext, "PART_CHARACTERS", 5000)  # so that a search spans many parts
    with Index(tmp_path / "review.sqlite") as index:
        yield index


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("library") / "review.sqlite") as index:
        index.add(*(duplicate(n, text, id=id) for n, (id, text) in enumerate(TEXTS.items(), 1)))
        yield index


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        *((typed, "english") for typed in ("FERRY crowns", "harbour’s", "ferry-boat", "1,250.5")),
        *((typed, "english") for typed in ('"new ferry"', "“new ferry”", '"ferry new', "harb*")),
        *((typed, "english") for typed in ("NOT", "ferry AND", "NEAR( ferry)", "-ferry ^crowns")),
        *((typed, None) for typed in ('"ferry new"', "harb", "ferry OR café", "ferry cafe")),
        *((typed, None) for typed in ('"', "*", "words:", "facets:near", "'; DROP TABLE events")),
        *((typed, "french") for typed in ("cafe", "cafe\u0301", "FERMÉ", "strasse", "french")),
        *((typed, "russian") for typed in ("елка", "площади", "площад*")),
        *((typed, "chinese") for typed in ("渡轮", "港", "电动渡轮 订购", "abc")),
        ("轮渡", None),
        ("フェリー", "japanese"),
        ("여객선", "korean"),
        *((typed, "thai") for typed in ("ไฟฟ้า", "สามลำ", "ท่าเรือ")),
        ("ท้าเรือ", None),
        *((typed, "arabic") for typed in ("عبارات", "كهربائية")),
        ("नौकाएँ", "hindi"),
    ],
)
def test_search(library, typed, found):
    assert library.ids(typed) == ([found] if found else [])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("\"“”*():^-+{}'\\\0 ferry") | st.characters(codec="utf-8")))
def test_nothing_that_is_typed_widens_a_search_or_breaks_it(library, typed):
    assert library.ids(f"crowns {typed}") in ([], ["english"])
    assert first_hit(f"crowns {typed}", TEXTS["english"])


def test_a_hit_starts_a_word_unless_the_script_has_no_spaces():
    assert first_hit("eart* missing", "Heart of the EARTH") == (13, 18)
    assert first_hit("渡轮", TEXTS["chinese"]) == (10, 12)


@pytest.mark.parametrize(
    ("typed", "id", "marked"),
    [
        ("الامير", "hamza", "الأمير"),
        ('"اعلن الامير"', "hamza", "أعلن الأمير"),
        ("عبارات", "arabic", "عبَّارات"),
        ('"smith & sons"', "escaped", "Smith &amp; Sons"),
        ("can't", "escaped", "can&#39;t"),
        ('"maritime museum"', "wrapped", "maritime\n  museum"),
        ("waterfront", "wrapped", "water-\nfront"),
        ("ferme", "french", "fermé"),
        ("フェリー", "japanese", "ﾌｪﾘｰ"),
        ("สามลำ", "thai", "สามลำ"),
    ],
)
def test_what_is_found_is_marked_however_it_is_spelt(library, typed, id, marked):
    assert library.ids(typed) == [id]
    start, end = first_hit(typed, TEXTS[id])
    assert TEXTS[id][start:end] == marked


def test_a_kept_event_is_found_by_text_headline_id_and_link(index):
    link = "https://news.example/2026/ferries?page=2"
    index.add(arrival(1, "body", title="Ferries", id="wire/17", link=link), arrival(2, "No title"))
    assert [index.ids(words) for words in ("body", "ferries", "wire/17", link, "title")] == [
        *[["wire/17"]] * 4,
        ["e2"],
    ]


def test_filters_and_pages_agree_with_a_plain_scan(index):
    chance = random.Random(1)
    made = [
        {
            "offset": offset,
            "text": chance.choice(["red", "blue"]),
            "scope": chance.choice(["a", "A", "a b"]),
            "match": chance.choice(["near", "exact"]),
            "similarity": chance.choice(["1.0", "0.9999", "0.9", "0.8999"]),
            "hour": chance.randrange(20),
        }
        for offset in range(600)
    ]
    for start in range(0, 600, 100):
        index.add(*(duplicate(**each) for each in made[start : start + 100]))
    search = SearchQuery(
        "set-aside", "red", "a", "near", "0.9-1", START + 2 * HOUR, START + 18 * HOUR
    )
    expected = [
        f"e{each['offset']}"
        for each in sorted(made, key=lambda each: (each["hour"], each["offset"]), reverse=True)
        if (each["text"], each["scope"], each["match"]) == ("red", "a", "near")
        and each["similarity"] in ("0.9", "0.9999")
        and 2 <= each["hour"] < 18
    ]
    found, after = [], None
    with index.snapshot() as reader:
        for _ in range(0, len(expected), 4):
            rows, after = reader.find(search, after, 4)
            found += [row.id for row in rows]
    assert (found, after) == (expected, None)
    assert len(expected) > 12


RECORDS = {
    "duplicate": lambda: duplicate(1, "text"),
    "twin": lambda: duplicate(1, "text", output="clean", reason="near"),
    "tagged": lambda: duplicate(1, "text", reason="near"),
    "released": lambda: arrival(1, "text", reason="released"),
    "replay": lambda: arrival(1, "text", reason="replay"),
    "new": lambda: arrival(1, "text"),
}


@pytest.mark.parametrize(
    ("records", "standing"),
    [
        ("duplicate duplicate", ("set-aside", "near", False, False)),
        ("twin tagged", ("set-aside", "near", True, False)),
        ("duplicate released replay", ("kept", "near", True, True)),
        ("new replay", ("kept", "new", True, False)),
        ("duplicate new", ("kept", "new", True, False)),  # rewound, with a higher threshold
    ],
)
@pytest.mark.parametrize("together", [True, False])
def test_a_source_has_one_row_in_whichever_order_its_records_come(
    tmp_path, records, standing, together
):
    found = []
    for number, order in enumerate(permutations(records.split())):
        with Index(tmp_path / f"{number}.sqlite") as index:
            arrivals = [RECORDS[name]() for name in order]
            for batch in [arrivals] if together else [[each] for each in arrivals]:
                index.add(*batch)
            [row] = index.rows("text")
            assert (row.listed_under, row.kind, row.in_clean, row.released) == standing
            with index.snapshot() as reader:
                assert +Counter(reader.counts()) == {row.listed_under: 1}
            assert index.ids(category=row.listed_under) == index.ids() == ["e1"]
            found.append(replace(row, key=0))
    assert found == [found[0]] * len(found)


def test_an_edit_is_not_hidden_by_its_many_resends(index):
    resends = (duplicate(n, "second", of=1, id="a", match="exact") for n in range(2, 99))
    index.add(arrival(0, "first", id="a"), arrival(1, "second", id="a"), *resends)
    with index.snapshot() as reader:
        standings = [reader.standing(reader.at(f"news:0:{n}")) for n in range(3)]
    assert standings == ["edited", "current", "current"]


@pytest.mark.parametrize("read", list(permutations(range(3))))
def test_events_of_one_second_keep_the_order_of_the_input(index, read):
    events = [arrival(9, id="e9"), duplicate(10, of=9, id="e9"), duplicate(11, of=9, id="e9")]
    index.add(*(events[at] for at in read))
    with index.snapshot() as reader:
        for listed, offsets in ((reader.story, [9, 10, 11]), (reader.with_id, [11, 10, 9])):
            first = listed("e9", "", None, 2)
            rest = listed("e9", "", first.next, 2)
            assert [row.offset for row in first.rows + rest.rows] == offsets


def test_a_page_goes_on_after_a_row_that_has_expired(index):
    index.add(arrival(0), duplicate(1), duplicate(2, hour=1))
    with index.snapshot() as reader:
        first = reader.story("e0", "", None, 1)
    index.writer.remove(first.rows)
    index.writer.commit({})
    with index.snapshot() as reader:
        assert [row.id for row in reader.story("e0", "", first.next, 9).rows] == ["e1", "e2"]


def expire(index, hours, caught_up=True):
    list(sweep(index.writer, hours * HOUR, {}, caught_up))
    index.writer.commit({})


def test_an_original_outlasts_the_window_only_while_a_copy_is_in_it(index):
    index.add(arrival(0), arrival(1), duplicate(2, of=0, hour=9), arrival(3, hour=12))
    expire(index, 10, caught_up=False)
    assert index.ids() == ["e3", "e2", "e1", "e0"]
    expire(index, 10)
    assert index.ids() == ["e3", "e2", "e0"]
    index.add(arrival(4, hour=19.5))
    expire(index, 10)
    assert index.ids() == ["e4", "e3"]


def test_a_few_events_far_ahead_do_not_empty_a_backfill(index):
    letters = (arrival(n, "?", "dead_letter", hour=999, error="bad") for n in range(300, 350))
    index.add(*map(arrival, range(300)), *letters, arrival(350, hour=999))
    expire(index, 10)
    assert len(index.ids()) == 351


def test_the_file_stops_growing(index):
    chance, sizes = random.Random(2), []
    for hour in range(60):
        texts = (" ".join(f"w{chance.randrange(10**5)}" for _ in range(40)) for _ in range(100))
        index.add(*(duplicate(100 * hour + n, text, -1, hour=hour) for n, text in enumerate(texts)))
        expire(index, 3)
        sizes.append(index.writer.database.execute("PRAGMA page_count").fetchone()[0])
    with index.snapshot() as reader:
        assert reader.counts()["set-aside"] == len(index.ids(category="set-aside")) == 400
    assert sizes[-1] < 1.2 * sizes[29]


@pytest.mark.parametrize("seed", range(4))
def test_a_take_down_leaves_no_word_in_the_file_its_index_or_its_log(index, seed):
    """Texts of every size, amid expiry and other take-downs, which all move things about."""
    chance, secrets, offset = random.Random(seed), {}, 0

    def word():
        return "".join(chance.choices("bcdfghjklmnpqrstvwxz", k=16))

    for hour in range(12):
        arrivals = []
        for _ in range(20):
            secrets[offset] = secret = [word() for _ in range(4)]
            text = f"{secret[0]} {'filler ' * chance.choice([5, 100, 2000])} {secret[1]}"
            fields = {"title": secret[2], "link": secret[3], "hour": hour - chance.random() * 2}
            arrivals += [
                arrival(offset, text, **fields),
                duplicate(offset + 1, text, of=offset, **fields),
                arrival(offset + 2, text, id=f"e{offset}", reason="revision", **fields),
            ]
            offset += 3
        index.add(*arrivals)
        expire(index, 4)
        for chosen in chance.sample(list(secrets)[-40:], 2):
            secret = secrets.pop(chosen)
            assert all(each.encode() in index.bytes_on_disk() for each in secret)
            index.take_down(chosen)
            left = index.bytes_on_disk()
            # The index leaves out the start that a word shares with the one before it.
            assert not [each for each in secret if each[5:].encode() in left]
            assert [row.erased for row in index.rows(f"e{chosen}")] == [True, True]
    assert index.ids(secrets[max(secrets)][1])


def test_what_is_read_after_a_take_down_is_never_stored(index):
    index.take_down(0, scope="a")
    index.add(
        arrival(0, "secret", scope="a"),
        duplicate(1, "secret", scope="a"),
        duplicate(2, "secret", scope="a", match="blocked"),
        arrival(3, "public", id="e0", scope="b"),
        duplicate(4, "public", of=3, original_id="e0", scope="b"),
    )
    assert b"secret" not in index.bytes_on_disk()
    assert index.ids("public") == ["e4", "e0"]


def test_a_purge_that_was_cut_off_is_finished_at_the_next_start(tmp_path, monkeypatch):
    with Index(tmp_path / "review.sqlite") as index, monkeypatch.context() as patch:
        index.add(duplicate(1, "zanzibar"), duplicate(2, "other", of=9))
        patch.setattr(index.writer, "_purge", lambda: None)
        index.take_down(0)
        assert b"zanzibar" in index.bytes_on_disk()
    with Index(tmp_path / "review.sqlite") as index:
        index.add()
        assert b"zanzibar" not in index.bytes_on_disk()


def test_a_file_that_is_not_free_or_not_ours_is_left_alone(index, tmp_path):
    (tmp_path / "notes.txt").write_text("notes " * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE events (name)")
    for name, cause in {"notes.txt": "not a database", "other.db": "another program's"}.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(FirstcopyError, match=cause), claimed(tmp_path / name):
            pass
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(FirstcopyError, match="in use by another process"), claimed(index.path):
        pass
