"""docs/configuration.md lists every flag of every command, with its default, and no other."""

import re
from pathlib import Path

import click
import pytest

from firstcopy.cli import COMMANDS, main
from firstcopy.cli.options import all_names
from firstcopy.settings import sources
from firstcopy.settings.service import ServiceSettings
from tests.events.helpers import STORY
from tests.matching.helpers import event, feed, open_engine, story

DOC = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()


def documented(command):
    sections = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", DOC, re.MULTILINE | re.DOTALL))
    [tables] = [text for title, text in sections.items() if f"`{command}`" in title]
    if "the settings of `run`" in tables:
        tables = sections["`run`"] + tables
    if command != "demo":
        tables += sections["Settings of every command"]
    rows = re.findall(r"^\| `(--[\w-]+)` \| (?:`(.*?)` )?\| (.*)", tables, re.MULTILINE)
    only_for = re.compile(r"(`\w+`(, )?)+:")
    return {
        flag: default
        for flag, default, meaning in rows
        if not (some := only_for.match(meaning)) or f"`{command}`" in some[0]
    }


def default_of(option):
    if shown := re.search(r"  \[.*default: (.*)]$", option.help or ""):
        return shown[1]
    return str(option.default) if option.show_default else ""


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_listed_with_its_default(command):
    parameters = main.get_command(None, command).params
    flags = {p.opts[-1]: default_of(p) for p in parameters if isinstance(p, click.Option)}
    if "--state-dir" in flags:
        flags["--state-dir"] = ""  # it differs by command, so the doc gives it in words
    assert documented(command) == flags


def test_the_example_is_valid(tmp_path):
    path = tmp_path / "firstcopy.yaml"
    path.write_text(re.search(r"```yaml\n(.*?)```", DOC, re.DOTALL)[1])
    given = sources.from_file(ServiceSettings.model_fields, path, all_names)
    settings = sources.resolve(ServiceSettings, given)
    assert (settings.text, settings.scope) == (("lead", "article.body"), "@header.tenant")
    assert settings.kafka_option == {"security.protocol": "SSL"}


def test_every_header_is_listed(tmp_path, pytestconfig):
    events = [event(f"{STORY} {figure} {STORY}") for figure in (1, 1, 2)] + [event("", error="bad")]
    events += [event(story(1, 200)), event(story(1, 50))]
    events += [event(story(1, 200), origin="best")]
    with open_engine(tmp_path, stories="on", origin="site", prefer="best") as engine:
        lineages = map(engine.lineage, events, feed(engine, events))
        names = {name for lineage in lineages for name in lineage} | {"pointer"}
    page = (pytestconfig.rootpath / "docs/outputs.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `firstcopy\.(\w+)`", page, re.MULTILINE)) == names
