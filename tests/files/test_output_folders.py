"""A folder in gives a folder out, part for part."""

from pathlib import Path

import pytest

from firstcopy.files.writer import Writer
from tests.events.helpers import COPY, OTHER, STORY
from tests.files.helpers import content, files, firstcopy, save
from tests.files.tables import EVENTS, ids, read, write

OUTPUTS = "--clean", "clean/", "--duplicates", "copies/"


def contents(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def test_each_part_keeps_its_name_its_format_and_its_columns():
    parts = {"day=1/a.parquet": EVENTS[:1], "day=1/b.csv": EVENTS[1:2]}
    parts |= {"day=2/c.jsonl.gz": EVENTS[2:4], "day=2/d.arrow": EVENTS[4:]}
    for name, events in parts.items():
        write(f"in/{name}", events)
    assert firstcopy("file", "in", *OUTPUTS).exit_code == 0
    assert contents("clean").keys() == contents("copies").keys() == parts.keys()
    assert [read(f"clean/{name}") for name in parts] == [EVENTS[:1], [], EVENTS[2:3], EVENTS[4:]]
    assert [ids(f"copies/{name}") for name in parts] == [[], ["b"], ["d"], []]
    assert firstcopy("audit", "in", *OUTPUTS).exit_code == 0


def test_an_empty_part_stays_empty():
    write("in/a.csv"), save(b"", "in/b.csv")
    assert firstcopy("file", "in", *OUTPUTS, "--keep", "first").exit_code == 0
    assert content("clean/b.csv") == content("copies/b.csv") == b""
    assert firstcopy("audit", "in", *OUTPUTS).exit_code == 0


def test_a_folder_of_documents_gives_those_that_are_kept():
    Path("in/old").mkdir(parents=True)
    for name, text in {"a.txt": STORY, "b.txt": COPY, "old/c.md": OTHER}.items():
        save(text.encode(), f"in/{name}")
    assert firstcopy("file", "in", "--clean", "clean/").exit_code == 0
    assert contents("clean") == {"a.txt": STORY.encode(), "old/c.md": OTHER.encode()}


def test_a_run_that_fails_leaves_the_older_folder():
    write("in/a.jsonl", EVENTS[:1]), write("in/b.parquet", EVENTS[1:])
    firstcopy("file", "in", *OUTPUTS)
    older = contents("clean")
    write("in/a.jsonl", EVENTS[2:3]), save(content("in/b.parquet")[:-9], "in/b.parquet")
    assert "cut short" in firstcopy("file", "in", *OUTPUTS).stderr
    assert (contents("clean"), files()) == (older, ["clean", "copies", "in"])


@pytest.mark.parametrize("during_the_run", [False, True])
def test_a_folder_with_a_file_of_the_users_own_is_not_replaced(during_the_run, monkeypatch):
    write("in/a.jsonl"), Path("copies").mkdir()
    if during_the_run:
        monkeypatch.setattr(Writer, "write", lambda *_: save(b"mine", "copies/.notes"))
    else:
        save(b"mine", "copies/.notes")
    assert "holds .notes, which is no part of this run" in firstcopy("file", "in", *OUTPUTS).stderr
    assert (contents("copies"), files()) == ({".notes": b"mine"}, ["copies", "in"])


def test_parts_of_one_name_are_not_written_over_each_other():
    inputs = write("in/x/a.jsonl", EVENTS[:2]), write("in/y/a.jsonl", EVENTS[2:])
    assert "would both be a.jsonl" in firstcopy("file", *inputs, *OUTPUTS).stderr
    assert firstcopy("file", "in/x", "in/y", *OUTPUTS).exit_code == 0
    assert (ids("clean/x/a.jsonl"), ids("clean/y/a.jsonl")) == (["007"], ["c", "e"])
