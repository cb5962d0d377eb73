"""What commit fcb6cdb recorded of four actions on `FEED`. Never make these files again.

It released copy-1, blocked story-1, libel and story-3, and lifted story-3. `files.tar.gz` is that
run's directory, with its state. `topic.jsonl` is a releases topic, of an input named TOPIC.
"""

import json
import tarfile
from pathlib import Path

from tests.lineage.helpers import story
from tests.matching.helpers import story as words

HERE = Path(__file__).parent


def page(id, seed):
    return {"id": id, "text": f"{words(seed, 25)} {words('footer', 150)}"}


with tarfile.open(HERE / "files.tar.gz") as archive:
    FEED = list(map(json.loads, archive.extractfile("./in.jsonl")))

STOPPED = [
    story(1, "again"),
    story(4, "story-1"),
    {"id": "teaser", "text": " ".join(story(1)["text"].split()[:30])},
    page("reprint", "libel"),
]
PASSING = [story(3, "lifted"), page("same-footer", "another")]
