"""The corpora and the two tools that benchmarks need, and the feeds made from them."""

import gzip
import json
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.tools import CACHE

FEEDS = CACHE.parent / "firstcopy" / "feeds"


@dataclass(frozen=True)
class Kit:
    """A directory with `data/CORPUS.jsonl.gz`, `tools/make_feed.py` and `tools/reference.py`."""

    directory: Path
    scale: float  # of every feed's length
    runs: int  # of each command over a file

    def count(self, events):
        return int(events * self.scale)

    def feed(self, corpus, events):
        count = self.count(events)
        command = [sys.executable, self._tool("make_feed"), self._corpus(corpus), str(count)]
        return _made(
            f"{corpus}-{count}", lambda out: subprocess.run(command, stdout=out, check=True)
        )

    def plain(self, corpus):
        content = self._corpus(corpus).read_bytes
        return _made(corpus, lambda out: out.write(gzip.decompress(content())))

    def templates(self, events):
        """One 100-word text with 26 words that vary: every pair is 0.65 similar."""
        count, rng = self.count(events), random.Random(0)

        def words(count):
            return " ".join(f"{rng.getrandbits(20):x}" for _ in range(count))

        def write(out):
            template = words(100)
            for number in range(count):
                event = {"id": f"e{number}", "text": f"{template} {words(26)}"}
                out.write(json.dumps(event).encode() + b"\n")

        return _made(f"templates-{count}", write)

    def score(self, events, duplicates):
        command = [sys.executable, self._tool("reference"), events, duplicates]
        return json.loads(subprocess.check_output(command))

    def _tool(self, name):
        return self.directory / "tools" / f"{name}.py"

    def _corpus(self, name):
        return self.directory / "data" / f"{name}.jsonl.gz"


def _made(name, write):
    path = FEEDS / f"{name}.jsonl"
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        FEEDS.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".partial").open("wb") as out:
            write(out)
        path.with_suffix(".partial").rename(path)
    return path
