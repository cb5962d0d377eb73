"""The manual has no dead link and no unknown flag, and needs only a plain Markdown viewer."""

import re
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from firstcopy import Deduplicator
from firstcopy.cli import COMMANDS, main
from firstcopy.cli.options import all_names

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
# Named in a sentence, apart from their programs: Kafka's tools, Docker, Spark and our harnesses.
FOREIGN_FLAGS = {
    "--to-current", "--to-earliest", "--to-latest", "--build-arg", "--py-files", "--sabotage",
    "--tenants", "--short", "--long", "--non-ascii",
}  # fmt: skip
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def tokens(page, *types):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    every = (token for block in blocks for token in (block, *(block.children or ())))
    return [token for token in every if token.type in types]


def anchors(page):
    """As GitHub makes them."""
    parts = tokens(page, "heading_open", "inline")
    headings = [parts[at + 1].content for at, part in enumerate(parts) if part.type != "inline"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = [
        token.attrs.get("href") or token.attrs["src"]
        for token in tokens(page, "link_open", "image")
    ]
    return [target for target in targets if not re.match("https?://", target)]


def is_alive(target, folder, page=None):
    name, _, anchor = target.partition("#")
    path = folder / name if name else page
    return path.exists() and (not anchor or anchor in anchors(path))


def flags_of(command):
    parameters = main.get_command(None, command).params
    return {"--help"} | {flag for each in parameters for flag in each.opts + each.secondary_opts}


@each_page
def test_no_link_is_dead(page):
    assert [link for link in links(page) if not is_alive(link, page.parent, page)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


def test_pages_that_the_source_and_the_chart_name_exist():
    files = [*(ROOT / "src").rglob("*.py"), *(ROOT / "helm").rglob("*.yaml")]
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    named = set(re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", text))
    assert named and [name for name in named if not is_alive(name, ROOT)] == []


@each_page
def test_each_command_has_the_flags_that_it_is_shown_with(page):
    code = "\n".join(token.content for token in tokens(page, "fence", "code_block", "code_inline"))
    shown = re.findall(
        r"(?:^|[|;&-] )\s*firstcopy ([a-z]+)([^|;&#\n]*)", code.replace("\\\n", ""), re.M
    )
    for command, arguments in shown:
        assert command in COMMANDS
        assert set(FLAG.findall(arguments)) <= flags_of(command), (command, arguments)


@each_page
def test_every_flag_and_variable_in_a_sentence_exists(page):
    known = {"--version", *FOREIGN_FLAGS}.union(*map(flags_of, COMMANDS))
    spans = [token.content for token in tokens(page, "code_inline")]
    ours = " ".join(span for span in spans if span.startswith(("--", *COMMANDS)))
    assert set(FLAG.findall(ours)) - known == set()
    variables = re.findall(r"FIRSTCOPY_(?!X_)([A-Z_]+)", page.read_text(encoding="utf-8"))
    assert {name.lower() for name in variables} - {*all_names(), "config"} == set()


@each_page
def test_it_needs_no_extension_but_tables(page):
    assert [token.content for token in tokens(page, "html_block", "html_inline")] == []
    assert not {token.info for token in tokens(page, "fence")} & {"mermaid", "math"}
    # An admonition, a footnote, a formula, or a row that did not become part of a table.
    noise = re.compile(r"\[!\w+]|\[\^|\$\$|^:::|^\|")
    assert [text.content for text in tokens(page, "text") if noise.search(text.content)] == []


def test_the_example_in_the_readme_is_true():
    readme = PAGES[0].read_text(encoding="utf-8").replace("**", "")
    rows = re.findall(r"^\| (.+) \| (clean|duplicate)s? \|", readme, re.MULTILINE)
    with Deduplicator() as deduplicator:
        verdicts = deduplicator.add_all([{"text": text} for text, _ in rows])
    assert len(rows) == 4
    assert [verdict.outcome for verdict in verdicts] == [outcome for _, outcome in rows]
