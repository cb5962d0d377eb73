import json
from pathlib import Path

from click.testing import CliRunner

from firstcopy.cli import main
from tests.events.helpers import COPY, OTHER, STORY

OUTPUTS = ("--clean", "clean", "--duplicates", "duplicates")


def line(**event):
    return json.dumps(event).encode() + b"\n"


FIRST, SECOND, THIRD = line(id="a", text=STORY), line(id="b", text=COPY), line(id="c", text=OTHER)


def save(content, name="in"):
    Path(name).write_bytes(content)
    return name


def run(*arguments):
    """`firstcopy file`, in this process. A later flag overrides an earlier one."""
    return CliRunner().invoke(main, ["file", *OUTPUTS, *arguments], catch_exceptions=False)


def content(name):
    return Path(name).read_bytes()


def entries(name):
    return [json.loads(entry) for entry in content(name).splitlines()]


def files():
    return sorted(path.name for path in Path().iterdir())


def firstcopy(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)
