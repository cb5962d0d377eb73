"""Ids that are row numbers, or those of documents, must not pass for edits."""

import pyarrow as pa
import pytest

import firstcopy
from firstcopy.errors import FirstcopyError
from tests.files.helpers import content, entries, files, line, run, save
from tests.matching.helpers import edited, story

TEXTS = [story(n % 50) for n in range(80)]  # the last 30 are copies
CHUNKS = [{"id": f"doc-{n // 4}", "chunk": n, "text": text} for n, text in enumerate(TEXTS)]


def saved(rows, name="in"):
    return save(b"".join(line(**row) for row in rows), name)


def shards(texts, size, prefix="part-"):
    for start in range(0, len(texts), size):
        rows = [{"id": n, "text": text} for n, text in enumerate(texts[start : start + size])]
        yield saved(rows, f"{prefix}{start}")


@pytest.mark.parametrize("prefix", ["part-", "2027-01-03T10:00:00.part-"])
def test_files_that_number_their_rows_get_the_verdicts_of_unique_ids(prefix):
    assert run(*shards(TEXTS, 20, prefix)).exit_code == 0
    assert len(entries("duplicates")) == 30


def test_numbers_that_very_many_files_share_stop_the_run():
    result = run(*shards([story(n) for n in range(120)], 3))
    assert (result.exit_code, "Set --id" in result.stderr) == (1, True)


@pytest.mark.parametrize("remedy", [("--id", "id,chunk"), ("--revisions", "ignore")])
def test_chunks_that_have_their_document_s_id_stop_the_run(remedy):
    result = run(saved(CHUNKS))
    assert (result.exit_code, "Set --id" in result.stderr, files()) == (1, True, ["in"])
    assert run("in", *remedy).exit_code == 0
    assert len(entries("duplicates")) == 30


def test_so_they_do_in_a_table():
    table = pa.Table.from_pylist(CHUNKS)
    with pytest.raises(FirstcopyError, match=r'--id .* revisions="ignore"'):
        firstcopy.deduplicate(table)
    outcomes = firstcopy.deduplicate(table, revisions="ignore")["outcome"].to_pylist()
    assert outcomes.count("duplicate") == 30


def test_a_log_of_edits_is_read_as_that():
    log = [{"id": n % 20, "text": edited(story(n % 20), n // 20)} for n in range(100)]
    rewrites = [{"id": n, "text": story(100 + n)} for n in range(20)]
    prices = [{"id": "price", "text": f"now {n}"} for n in range(200)]
    assert "100 revision" in run(saved(log[:50]), saved(log[50:] + rewrites, "next")).stderr
    assert content("duplicates") == b""
    assert "199 revision" in run(saved(prices)).stderr
    assert "60 revision" in run(saved(CHUNKS), "--revisions", "keep").stderr


@pytest.mark.parametrize("id", ["guid", "guid,id"])
def test_an_id_that_no_event_has_is_refused(id):
    result = run(saved(CHUNKS), "--id", id)
    assert result.exit_code == 1
    assert f"no id in any of 80 events: looked for {id}; they have id, chunk" in result.stderr
    with pytest.raises(FirstcopyError, match="no id in any"):
        firstcopy.deduplicate(pa.Table.from_pylist(CHUNKS), id=id)
