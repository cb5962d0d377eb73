import base64
import gzip
import json
import os
from pathlib import Path

import pytest

from firstcopy.errors import FirstcopyError
from firstcopy.files.output import Output
from firstcopy.files.run import deduplicate
from firstcopy.settings.files import FileSettings
from firstcopy.store.database import Database
from tests.events.helpers import COPY, OTHER, STORY
from tests.events.test_markup import TEMPLATES
from tests.files.helpers import FIRST, SECOND, THIRD, content, entries, files, line, run, save


def test_a_copy_is_set_aside_with_its_evidence():
    result = run(save(FIRST + SECOND + THIRD))
    assert (result.exit_code, result.stdout) == (0, "")
    assert content("clean") == FIRST + THIRD
    [duplicate] = entries("duplicates")
    assert duplicate["event"] == {"id": "b", "text": COPY}
    expected = {"source": "in:2", "original_source": "in:1", "original_id": "a", "threshold": 0.7}
    assert expected.items() <= duplicate["lineage"].items()
    assert duplicate["lineage"]["similarity"] == pytest.approx(35 / 41, abs=0.01)
    assert result.stderr.splitlines()[1:] == [
        "  clean        2  66.7%  clean  (2 new)",
        "  duplicates   1  33.3%  duplicates  (1 near)",
    ]
    assert files() == ["clean", "duplicates", "in"]


def test_the_summary_counts_events_that_are_kept_for_a_difference():
    priced = [
        line(text=f"{STORY} It will cost {cost} million in all. {OTHER}") for cost in (48, 84)
    ]
    result = run(save(b"".join(priced)))
    assert content("clean") == b"".join(priced)
    assert "(1 new, 1 differs)" in result.stderr


def test_several_inputs_and_gzip_both_ways():
    inputs = save(FIRST.rstrip(), "one"), save(gzip.compress(SECOND + THIRD), "two.gz")
    assert run(*inputs, "--clean", "clean.gz").exit_code == 0
    assert gzip.decompress(content("clean.gz")) == FIRST + THIRD
    assert entries("duplicates")[0]["lineage"]["source"] == "two.gz:1"


def test_a_file_from_windows_gives_the_same_verdicts_and_keeps_its_bytes():
    odd = b' { "text" : %b , "id" : 1.0 }' % json.dumps(STORY).encode()
    run(save(b"\xef\xbb\xbf" + odd + b"\r\n\r\n" + odd))
    assert content("clean") == odd + b"\r\n"
    assert content("duplicates").endswith(b'"event":' + odd + b"}\n")
    lineage = entries("duplicates")[0]["lineage"]
    assert (lineage["source"], lineage["id"], lineage["match"]) == ("in:3", "1", "exact")


def test_tag_mode_removes_nothing():
    run(save(FIRST + SECOND), "--mode", "tag")
    assert content("clean") == FIRST + SECOND
    assert entries("duplicates")[0]["lineage"]["original_id"] == "a"


def test_lines_of_plain_text():
    run(save(f'{STORY}\n"{COPY}"\n'.encode()), "--format", "text")
    assert content("clean") == f"{STORY}\n".encode()
    assert entries("duplicates")[0]["event"] == f'"{COPY}"'


def test_html_matches_its_plain_text_and_not_its_template():
    page = (
        TEMPLATES[0].replace("Most read", (COPY + OTHER)[::-1] * 5).replace("News", "A menu " * 99)
    )
    kept = line(text=page.format(STORY)) + line(text=page.format(OTHER))
    run(save(kept + line(text=STORY)), "--boilerplate", "off")
    assert content("clean") == kept
    assert entries("duplicates")[0]["lineage"]["match"] == "exact"


def test_one_headline_over_stories_in_an_unknown_field_drops_nothing():
    briefings = line(title="Briefing", article=STORY) + line(title="Briefing", article=OTHER)
    run(save(FIRST + briefings))
    assert content("clean") == FIRST + briefings


def test_an_archive_that_is_not_in_time_order_is_compared_in_full():
    later = b"".join(line(text=f"later {n}", at=1_720_000_000 + n) for n in range(5000))
    run(
        save(line(text=STORY, at="2020-01-01") + later + line(text=COPY, at="2 Jan 2020")),
        "--time",
        "at",
    )
    assert [entry["lineage"]["original_source"] for entry in entries("duplicates")] == ["in:1"]


def test_dead_letters_hold_the_line_and_the_cause():
    large = line(text="x" * 2000)
    saved = save(FIRST + b'{"cut\n{"text":"\xe9"}\n' + large + THIRD)
    result = run(saved, "--dead-letter", "dead", "--max-event-size", "1KiB")
    assert (result.exit_code, content("clean")) == (0, FIRST + THIRD)
    cut, latin, too_large = entries("dead")
    assert (cut["event"], cut["lineage"]["source"]) == ('{"cut', "in:2")
    assert base64.b64decode(latin["event_base64"]) == b'{"text":"\xe9"}'
    assert too_large == {
        "lineage": {"source": "in:4", "error": "larger than --max-event-size (1 KiB)"},
        "event": None,
    }
    assert "in:3: not UTF-8" in result.stderr


def test_without_a_dead_letter_file_each_bad_line_is_named_and_the_run_fails():
    result = run(save(FIRST + b"{\n" * 30 + THIRD), "--state-dir", "state")
    assert (result.exit_code, content("clean")) == (1, FIRST + THIRD)
    assert all(f"in:{number}: an object over" in result.stderr for number in range(2, 32))
    assert "30 events could not be read" in result.stderr
    run(save(SECOND), "--state-dir", "state")
    assert content("clean") == SECOND


@pytest.mark.parametrize(("count", "named"), [(3, "3"), (20_000, "500")])
def test_no_text_anywhere_names_the_fields_and_replaces_nothing(count, named):
    save(b"yesterday's", "clean")
    result = run(save(line(headline="a", html="b") * count))
    assert result.exit_code == 1
    assert result.stderr == (
        f"Error: no text in any of {named} events: looked for text, body, content; "
        "they have headline, html. Set --text.\n"
    )
    assert (content("clean"), files()) == (b"yesterday's", ["clean", "in"])


def test_once_an_event_has_text_any_number_may_lack_it():
    events = FIRST + line(ping=1) * 9000
    assert run(save(events)).exit_code == 0
    assert content("clean") == events


def test_an_empty_input_is_no_error():
    assert run(save(b"")).exit_code == 0
    assert content("clean") == content("duplicates") == b""


def test_a_later_run_knows_an_earlier_one_and_a_repeat_changes_nothing():
    run(save(FIRST, "monday"), "--state-dir", "state")
    for _ in range(2):
        run(save(SECOND + THIRD, "tuesday"), "--state-dir", "state")
        assert content("clean") == THIRD
        assert entries("duplicates")[0]["lineage"]["original_source"] == "monday:1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cut.gz"], "cannot read cut.gz: its gzip data is cut short"),
        (["--clean", "/dev/full"], "cannot write /dev/full: No space left on device"),
        (["--duplicates", "no/such"], "cannot write no/such: No such file or directory"),
        (["--clean", "."], ". names a folder"),
        (["missing"], "cannot read missing: No such file or directory"),
        (["."], "--clean clean is in the input folder ."),
    ],
)
def test_a_run_that_fails_leaves_no_trace(arguments, message):
    save(gzip.compress(THIRD)[:-5], "cut.gz")
    result = run(save(FIRST), *arguments, "--state-dir", "state")
    assert result.exit_code == 1
    assert message in result.stderr
    assert set(files()) <= {"cut.gz", "in", "state"}
    run(save(SECOND), "--state-dir", "state")
    assert content("clean") == SECOND


@pytest.mark.parametrize(
    "arguments",
    [
        ["--clean", "in"],
        ["--duplicates", "./in"],
        ["--dead-letter", "symbolic"],
        ["--clean", "hard"],
        ["--clean", "here/duplicates"],
        ["--clean", "-", "--duplicates", "-"],
        [".clean.partial"],
        [".clean.lock"],
        ["in"],
    ],
)
def test_no_file_has_two_roles(arguments):
    save(FIRST)
    save(THIRD, ".clean.partial")
    save(THIRD, ".clean.lock")
    Path("symbolic").symlink_to("in")
    Path("here").symlink_to(".")
    Path("hard").hardlink_to("in")
    result = run("in", *arguments)
    assert result.exit_code == 1
    assert "is the same file as" in result.stderr
    assert (content("in"), content(".clean.partial")) == (FIRST, THIRD)


def test_outputs_may_all_be_thrown_away():
    assert run(save(FIRST), "--clean", os.devnull, "--duplicates", os.devnull).exit_code == 0
    assert Path(os.devnull).is_char_device()


def test_an_output_keeps_its_link_and_its_permissions():
    Path(save(b"old", "private")).chmod(0o600)
    Path("clean").symlink_to("private")
    run(save(FIRST))
    assert Path("clean").is_symlink()
    assert (content("private"), Path("private").stat().st_mode & 0o777) == (FIRST, 0o600)


def test_names_and_values_cannot_drive_the_terminal():
    saved = save(FIRST + line(text="x", at="\x1b[2J"), "in\x1b[31m")
    result = run(saved, "--time", "at")
    assert 'in\\x1b[31m:2: the time "\\x1b[2J" is not a time' in result.stderr


def test_state_that_cannot_be_written_out_does_not_replace_the_last(monkeypatch):
    def full(database):
        raise Exception("IO error: No space left on device")

    run(save(FIRST), "--state-dir", "state")
    with monkeypatch.context() as patch:
        patch.setattr(Database, "flush", full)
        result = run(save(THIRD), "--state-dir", "state")
    assert (result.exit_code, "no room left for the state" in result.stderr) == (1, True)
    run(save(SECOND + THIRD, "later"), "--state-dir", "state")
    assert content("clean") == THIRD


@pytest.mark.parametrize("moment", ["write", "complete", "publish"])
def test_a_run_that_overlaps_another_is_refused_and_spoils_nothing(moment):
    proceed, refusals = getattr(Output, moment), []

    def overlapped(output, *arguments, **options):
        proceed(output, *arguments, **options)
        patch.undo()
        with pytest.raises(FirstcopyError) as refusal:
            deduplicate(
                [save(THIRD, "later")], FileSettings(clean="clean", duplicates="duplicates")
            )
        refusals.append(str(refusal.value))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Output, moment, overlapped)
        assert run(save(FIRST + SECOND)).exit_code == 0
    assert refusals[0].startswith("another firstcopy command is writing clean")
    assert (content("clean"), len(entries("duplicates"))) == (FIRST, 1)
    assert files() == ["clean", "duplicates", "in", "later"]


@pytest.mark.parametrize("flag", ["--clean", "--duplicates", "--dead-letter"])
@pytest.mark.parametrize("name", ["out.parquet.gz", "out.jsonl.lz4", "OUT.XLSX", "out.tar.gz"])
def test_a_name_that_promises_another_format_is_refused_before_any_work(flag, name):
    result = run(save(FIRST), flag, name, "--state-dir", "state")
    assert (result.exit_code, files()) == (1, ["in"])
    assert f"{flag}: firstcopy does not write" in result.stderr
    assert name in result.stderr


@pytest.mark.parametrize(
    ("name", "packed"),
    [("OUT.JSONL.GZ", True), ("out.gzip", True), ("news.csv.jsonl", False), ("csv", False)],
)
def test_an_output_is_what_the_end_of_its_name_says(name, packed):
    assert run(save(FIRST), "--clean", name).exit_code == 0
    assert (gzip.decompress if packed else bytes)(content(name)) == FIRST


@pytest.mark.parametrize("scope", ["@key", "site,@key", "site,@header.tenant"])
def test_a_scope_outside_the_line_is_refused(scope):
    assert "a line has no key or headers" in run(save(FIRST), "--scope", scope).stderr
