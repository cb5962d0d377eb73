"""Follows a page of docs/recipes/ as a reader would, so that the page cannot stop working.

    def test_a_news_feed(kafka, tmp_path):
        names = {"127.0.0.1:9092": kafka.bootstrap_servers, "articles": unique()}
        with Recipe("news-feed", tmp_path, replace=names, skip=["make kafka"]) as recipe:
            service = recipe.start("firstcopy run")      # in the background
            recipe.run("kcat -C", repeat=True)           # until it prints what the page shows
            printed = recipe.run("firstcopy audit")
            assert service.stop() == 0
            recipe.run_rest()

What the fenced blocks of a page mean:

- `sh` is run by `bash -euo pipefail`, and must succeed. What it exports holds for later blocks.
- `text` is output of the `sh` block before it. Each of its lines must be printed, in that order,
  on stdout or stderr. `…` stands for anything, and the amount of white space does not matter.
- Any block is saved as a file if the sentence before it ends like this: Save it as `name.yaml`:
- Other blocks are only for the reader.

`replace` changes whole words throughout the page: a server's address, or a topic that must be
unique on the shared broker. The default addresses of `run` and `review` get free ports without
being named. Commands run in `directory`, where `docs` and `src` are links into the clone.
Leaving the `with` kills what is still running, and fails if a block was not reached.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import free_port, spawn, wait_for
from tests.support.service import Service
from tests.support.tools import SEARCH_PATH

ROOT = Path(__file__).parents[2]
ADDRESSES = {"run": "127.0.0.1:9464", "review": "127.0.0.1:9466"}
_FENCE = re.compile(r"(?:\sas\s`([\w./-]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    text: str
    file: str = ""  # where it is saved; without one, it is run
    shown: str = ""  # the output that the page shows


class Recipe:
    def __init__(self, name, directory, replace=None, skip=(), env=None):
        """`name` is the page's, without `.md`. Blocks that hold a text in `skip` are not run."""
        self.directory = Path(directory)
        self.replace = {at: f"127.0.0.1:{free_port()}" for at in ADDRESSES.values()}
        self.replace |= replace or {}
        page = (ROOT / "docs/recipes" / f"{name}.md").read_text(encoding="utf-8")
        blocks = _blocks(self._replaced(page))
        self._blocks = [one for one in blocks if not any(text in one.text for text in skip)]
        self._services = []
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("FIRSTCOPY_")}
        self._env |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{SEARCH_PATH}"}
        self._env |= env or {}
        self._exports = self.directory / ".exports"
        self._exports.touch()
        for folder in ("docs", "src"):
            (self.directory / folder).symlink_to(ROOT / folder)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for service in self._services:
            service.kill()
            print(f"--- {service.arguments[0]} ---\n{service.log[-8000:]}")  # shown on failure
        assert failure or not self._blocks, f"the test did not reach:\n{self._blocks[0].text}"

    def run(self, text, repeat=False):
        """Follows the page through the next block that holds `text`. Returns what that printed.

        With `repeat`, that block is run until it succeeds and prints what the page shows: for a
        command that only reads what a service in the background will write.
        """
        return self._follow(self._advance_to(text), repeat)

    def run_rest(self):
        while self._blocks:
            self._follow(self._blocks.pop(0))

    def start(self, text):
        """Like `run`, for a block that is one command which goes on running, with or without `&`.

        Returns a `Service`, once that has logged what the page shows.
        """
        block = self._advance_to(text)
        command = block.text.strip().removesuffix("&")
        logs = self.directory / f".service-{len(self._services)}"
        service = _Background(logs, command, env=self._env)
        service.address = self.replace[ADDRESSES["review" if " review" in command else "run"]]
        service.script = f"{self._prelude()}FIRSTCOPY_LISTEN={service.address} exec {command}"
        self._services.append(service.start())
        service.wait_for(lambda: not _missing(block.shown, service.log), "the log of the page")
        return service

    def _replaced(self, text):
        words = "|".join(map(re.escape, sorted(self.replace, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)({words})(?!\w)", lambda found: str(self.replace[found[0]]), text)

    def _advance_to(self, text):
        text = self._replaced(text)
        assert any(text in block.text for block in self._blocks), f"no later block has {text!r}"
        while text not in (block := self._blocks.pop(0)).text:
            self._follow(block)
        return block

    def _prelude(self):
        return f"source '{self._exports}'; cd '{self.directory}'; set -euo pipefail\n"

    def _follow(self, block, repeat=False):
        if block.file:
            (self.directory / block.file).write_text(block.text, encoding="utf-8")
            return ""
        printed = ""

        def worked():
            nonlocal printed
            script = f"{self._prelude()}{block.text}export -p > '{self._exports}'"
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
            shell = spawn(["bash", "-c", script], env=self._env, stderr=subprocess.STDOUT, **pipes)
            printed = shell.communicate()[0].decode()
            print(f"$ {block.text}{printed}")
            missing = _missing(block.shown, printed)
            assert repeat or not shell.returncode, f"{block.text}failed:\n{printed}"
            assert repeat or not missing, f"{block.text}did not print {missing!r}:\n{printed}"
            return not (shell.returncode or missing)

        wait_for(worked, f"the output that the page shows for {block.text}", interval=0.5)
        return printed


class _Background(Service):
    script = ""

    def command(self):
        return ["bash", "-c", self.script]


def _blocks(page):
    blocks = []
    for file, language, text in _FENCE.findall(page):
        if file or language == "sh":
            blocks.append(Block(text, file))
        elif language == "text":
            blocks[-1].shown += text
    return blocks


def _missing(shown, printed):
    """The first line that the page shows but that was not printed, if any."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for wanted in filter(str.split, shown.splitlines()):
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in wanted.split("…"))
        if wanted.strip() != "…" and not any(re.fullmatch(pattern, line) for line in lines):
            return wanted
    return None
