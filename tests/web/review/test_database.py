"""The file over time: many erasures, damage, and a rebuild."""

import random
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from firstcopy.errors import FirstcopyError
from firstcopy.web.review.index.database import claimed
from tests.lineage.helpers import Files, copy, story
from tests.support.processes import wait_for
from tests.web.review.index import Index, duplicate


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Files([make(n) for n in range(20) for make in (story, copy)])


def test_a_thousand_erasures_leave_no_word_and_no_damage(tmp_path):
    """FTS5's `optimize` left some words behind, and in SQLite 3.40 broke after 1,000 calls."""
    chance, others = random.Random(1), count(10_000)

    def new_word():
        return "".join(chance.choices("bcdfghjklmnpqrtvwxz", k=16))

    with Index(tmp_path / "review.sqlite") as index:
        database = index.writer.database
        database.execute("COMMIT")
        database.executescript("PRAGMA synchronous = OFF; BEGIN")
        index.add(*(duplicate(5000 + n, f"{new_word()} staying") for n in range(300)))
        for offset in range(1, 1100):
            for _ in range(chance.randint(0, 3)):
                index.add(duplicate(next(others), "passing"))
            index.add(duplicate(offset, word := new_word()))
            [row] = index.rows(word)
            index.writer.erase(row)
            index.writer.commit({})
            tables = "SELECT name FROM sqlite_master WHERE name LIKE 'search%data'"
            for (table,) in database.execute(tables).fetchall():
                left = f"SELECT 1 FROM {table} WHERE instr(block, ?)"
                assert not database.execute(left, (word[5:].encode(),)).fetchall()
            index.writer.remove([row, *index.rows("passing")])
        assert len(index.ids("staying")) == 300


def test_a_rebuild_replaces_the_file(files, review):
    """Dropping the tables of a large one took more memory than the chart allows."""
    first = review(files)
    first.close()
    old = first.database.with_name("old")
    old.hardlink_to(first.database)
    assert len(review(files, "--link", "address").ids()) == 40
    assert not first.database.samefile(old)
    assert first.database.stat().st_mode & 0o077 == 0


def spoil_the_search_index(path):
    with closing(sqlite3.connect(path)) as database, database:
        tables = "SELECT name FROM sqlite_master WHERE name LIKE 'search%data'"
        for (table,) in database.execute(tables).fetchall():
            database.execute(
                f"UPDATE {table} SET block = x'00000000ffffffffffffffff' WHERE id = 10"
            )


def cut_short(path):
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize("damage", [spoil_the_search_index, cut_short])
def test_a_damaged_file_is_rebuilt(files, review, damage):
    first = review(files)
    first.close()
    damage(first.database)
    server = review(files)
    word = story(7)["text"].split()[0]
    found = lambda: "copy-7" in server.request(f"/v1/events?q={word}").text  # noqa: E731
    wait_for(found, "the rebuilt file", 20)


def test_an_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(FirstcopyError, match=r"SQLite 3\.34 or later"), claimed(tmp_path / "file"):
        pass
