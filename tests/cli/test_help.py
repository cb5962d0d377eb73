import re

import click
import pytest
from click.testing import CliRunner

from firstcopy.cli import COMMANDS, main


def help_of(command):
    return CliRunner().invoke(main, [command, "--help"]).output


def listed(command):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)(?: [A-Z[/@]|  |$)", help_of(command), re.MULTILINE)


@pytest.mark.parametrize("command", COMMANDS)
def test_it_starts_with_an_example_and_lists_each_flag_once(command):
    _usage, _summary, examples, *_ = help_of(command).split("\n\n")
    assert f"firstcopy {command}" in examples
    options = [p for p in main.get_command(None, command).params if isinstance(p, click.Option)]
    shown = [option.opts[-1] for option in options if not option.hidden]
    assert sorted(listed(command)) == sorted([*shown, "--help"])


def test_flags_are_grouped():
    kafka = help_of("run").split("\n\nKafka:\n")[1].split("\n\n")[0]
    assert "--bootstrap-servers" in kafka and "--threshold" not in kafka


def test_a_flag_that_is_not_listed_is_still_accepted():
    assert "--threshold" not in listed("block") and len(listed("block")) < 20
    answer = CliRunner().invoke(main, ["block", "story-17", "--threshold", "2"])
    assert "--threshold: must be less than or equal to 1" in answer.output


@pytest.mark.parametrize(
    ("flag", "advice"), [("--input", "without a flag"), ("--output", "--clean")]
)
def test_a_flag_of_another_command_gets_advice(flag, advice):
    answer = CliRunner().invoke(main, ["file", "news.jsonl", flag, "other.jsonl"])
    assert answer.exit_code == 2 and advice in answer.output and "--inputs" not in answer.output
