"""What to measure on, and the files for it, which are made once and kept."""

import hashlib
import json
import sys
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from click import ClickException

from benchmarks import invented, stretch
from benchmarks.lines import objects_in, string_in
from benchmarks.measure import apart
from tests.support.tools import CACHE

FEEDS = CACHE.parent / "firstcopy-bench"
EVENTS = {"short": 1_000_000, "long": 200_000, "non-ascii": 300_000}
MOST_OF_A_CORPUS = 50_000  # events
START_MS, STEP_MS = 1_700_000_000_000, 100


@dataclass(frozen=True)
class Feed:
    path: Path
    events: int


@dataclass(frozen=True)
class Plan:
    """The command's options: see its help."""

    corpora: dict[str, Path | None]  # by kind; None is to be invented
    text: str
    kinds: tuple[str, ...]
    peers: tuple[str, ...]
    scale: float
    slow_scale: float
    runs: int
    chart: bool

    def count(self, events):
        return max(1, int(events * self.scale))

    def title(self, kind):
        return f"{kind} ({self.corpora[kind].name if self.corpora[kind] else 'invented'})"

    def corpus(self, kind):
        """As every contender can read it."""
        if not (source := self.corpora[kind]):
            return _made(f"{kind}-{_digest(invented.__file__)}", _invented_lines, kind)
        return _made(f"corpus-{_digest(source, self.text)}", _corpus_lines, source, self.text)

    def feed(self, kind="short", times=1):
        corpus, events = self.corpus(kind), self.count(EVENTS[kind] * times)
        name = f"{corpus.stem}-{_digest(stretch.__file__)}-{events}"
        return Feed(_made(name, _stretched_lines, corpus, events), events)

    def templates(self, make):
        events = self.count(EVENTS["short"])
        name = f"{make.__name__}-{_digest(invented.__file__)}-{events}"
        return Feed(_made(name, _template_lines, make, events), events)


def _digest(path, salt=""):
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(salt.encode())).hexdigest()[:8]


def _made(name, lines, *arguments):
    path = FEEDS / f"{name}.jsonl"
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        apart(_write, path, lines, *arguments)
    return path


def _write(path, lines, *arguments):
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with partial.open("wb", buffering=2**20) as file:
        file.writelines(lines(*arguments))
    partial.rename(path)


def _invented_lines(kind):
    return _numbered(invented.corpus(kind))


def _corpus_lines(source, field):
    events = [
        {"title": string_in(event, "title"), "text": string_in(event, field)}
        for event in islice(objects_in(source), MOST_OF_A_CORPUS)
    ]
    if not any(event["text"].strip() for event in events):
        raise ClickException(f"no event of {source} has text in {field!r}. Set --text.")
    return _numbered(events)


def _numbered(events):
    for number, event in enumerate(events):
        yield json.dumps({"id": f"e{number}"} | event).encode() + b"\n"


def _stretched_lines(corpus, events):
    return _timed(stretch.stretched(event["text"] for event in objects_in(corpus)), events)


def _template_lines(make, events):
    return _timed(map(stretch.escaped, make()), events)


def _timed(texts, events):
    for number, text in enumerate(islice(texts, events)):
        time = START_MS + STEP_MS * number
        yield b'{"id": "e%d", "time": %d, "text": "%b"}\n' % (number, time, text)
