"""What commit fcb6cdb recorded of four actions on `FEED`. Never make these files again.

It released copy-1, blocked story-1, libel and story-3, and lifted story-3. `files.tar.gz` is that
run's directory, with its state. `topic.jsonl` is a releases topic, of an input named TOPIC.
"""

from pathlib import Path

from tests.engine.helpers import story as words
from tests.tools.helpers import copy, story

HERE = Path(__file__).parent


def page(id, seed):
    return {"id": id, "text": f"{words(seed, 25)} {words('footer', 150)}"}


FEED = [
    story(1),
    copy(1),
    story(2),
    copy(2),
    story(3),
    page("libel", "libel"),
    page("other", "other"),
]
STOPPED = [
    story(1, "again"),
    story(4, "story-1"),
    {"id": "teaser", "text": " ".join(story(1)["text"].split()[:30])},
    page("reprint", "libel"),
]
PASSING = [story(3, "lifted"), page("same-footer", "another")]
