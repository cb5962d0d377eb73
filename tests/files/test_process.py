"""What takes a real process: pipes, signals and a terminal."""

import os
import pty
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pytest

from tests.files.helpers import FIRST, OUTPUTS, SECOND, THIRD, content, files, line, run, save
from tests.matching.helpers import START, story
from tests.support.processes import spawn, wait_for


def start(*arguments, **streams):
    command = [sys.executable, "-m", "firstcopy", "file", *OUTPUTS, *arguments]
    return spawn(command, **{"stderr": PIPE} | streams)


def test_a_slow_stream_gets_each_answer_before_the_next_line():
    with start("-", "--clean", "-", stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        process.stdin.write(FIRST + SECOND[:20])
        assert process.stdout.readline() == FIRST
        process.stdin.write(SECOND[20:])
        wait_for(lambda: b'"source":"stdin:2"' in content("duplicates"), "the duplicate", 60)
        assert process.communicate(THIRD)[0] == THIRD
    assert process.returncode == 0


def archive(name, step):
    times = range(START, START + 3000 * step, step)
    return b"".join(line(id=f"{name}{at}", text=story(at, 12), at=at) for at in times)


def test_two_archives_of_one_period_get_the_same_verdicts_through_a_pipe():
    with start("-", "--time", "at", "--window", "1d", stdin=PIPE) as process:
        said = process.communicate(archive("a", 300_000) + archive("b", 300_000))[1]
    assert content("duplicates").count(b"\n") == 3000 and b"expired" not in said


def test_a_pipe_that_outlasts_the_window_expires_and_says_so():
    with start("-", "--time", "at", "--window", "1s", stdin=PIPE) as process:
        process.stdin.write(FIRST[:-2] + b', "at": 1600000000}\n')
        process.stdin.flush()
        wait_for(lambda: Path("clean").exists() and content("clean"), "the first line", 120)
        time.sleep(1)
        said = process.communicate(archive("a", 4) + archive("b", 4))[1].decode()
    missed = 3000 - content("duplicates").count(b"\n")
    counted = re.search(r"([\d,]+) kept events may have missed .* up to 2020-09-13T", said)
    assert 2000 < missed <= int(counted[1].replace(",", "")) <= 3000


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_can_be_run_again(interruption):
    run(save(THIRD), "--state-dir", "state")
    with start("-", "--state-dir", "state", stdin=PIPE, bufsize=0) as process:
        process.stdin.write(FIRST)
        wait_for(lambda: content("clean") == FIRST, "the first line", 120)
        process.send_signal(interruption)
        status = process.wait(60)
        if interruption == signal.SIGINT:
            assert status == 130
            assert process.stderr.read() == b"Interrupted. Run the same command to start again.\n"
    run(save(SECOND + THIRD, "again"), "--state-dir", "state")
    assert content("clean") == SECOND


def test_a_reader_that_leaves_ends_the_run_quietly_and_state_does_not_advance():
    with start(save(FIRST), "--clean", "-", "--state-dir", "state", stdout=PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(120)) == (b"", 141)
    run(save(SECOND), "--state-dir", "state")
    assert content("clean") == SECOND


def test_a_redirection_cannot_overwrite_the_input():
    with Path(save(FIRST)).open("ab+") as both:
        through_stdin = start("-", "--clean", "in", stdin=both)
        through_stdout = start("in", "--clean", "-", stdout=both)
        for process in (through_stdin, through_stdout):
            assert b"is the same file as the input" in process.communicate()[1]
    assert (content("in"), files()) == (FIRST, ["in"])


def test_an_input_behind_a_pipe_is_read_whole_even_if_an_output_has_its_name():
    with Path(save(FIRST + SECOND + THIRD)).open("rb") as older:
        process = start("-", "--clean", "in", stdin=PIPE)
        wait_for(lambda: content("in") == b"", "the output to be opened", 120)
        process.communicate(older.read())
    assert content("in") == FIRST + THIRD


def test_a_terminal_gets_a_progress_bar_and_the_summary(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    process = start(save(b"".join(line(text=f"story {n}") for n in range(1234))), stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while more := terminal.read(4096):
            shown += more
    assert process.wait(120) == 0
    assert b"100%" in shown
    assert b"1,234 events in " in shown


@pytest.mark.parametrize(
    "outputs",
    [
        [],
        ["--clean", "other"],
        ["--clean", "other", "--duplicates", "link"],
        ["--clean", "other", "--duplicates", "another", "--dead-letter", "clean"],
    ],
)
def test_an_output_that_a_stream_is_writing_is_refused_to_another_run(outputs):
    Path("link").symlink_to("clean")
    with start("-", stdin=PIPE) as first:
        wait_for(lambda: "duplicates" in files(), "the outputs to be opened", 120)
        second = run(save(THIRD), *outputs)
        first.communicate(FIRST + SECOND)
    assert (first.returncode, second.exit_code) == (0, 1)
    assert "another firstcopy command is writing" in second.stderr
    assert (content("clean"), files()) == (FIRST, ["clean", "duplicates", "in", "link"])
