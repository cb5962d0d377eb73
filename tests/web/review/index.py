"""The file by itself, fed with made-up outputs."""

import subprocess
from contextlib import ExitStack, closing
from itertools import count

from firstcopy.actions.records import ActionResult, TakeDown
from firstcopy.events.model import Event, Record
from firstcopy.events.published import Published
from firstcopy.store.entry import FORGOTTEN, encode_entry
from firstcopy.web.review.index.connections import IndexReaders
from firstcopy.web.review.index.database import claimed, for_writing
from firstcopy.web.review.index.rows import content_of, first_key, row_of
from firstcopy.web.review.index.search import SearchQuery
from firstcopy.web.review.index.takedowns import TakeDowns
from firstcopy.web.review.index.writer import IndexWriter

START, HOUR = 1_700_000_000_000, 3_600_000
ENTRY = encode_entry(FORGOTTEN)
_requests = count()


def arrival(offset, text="", output="clean", *, id=None, scope="", hour=0, link=None, **lineage):
    """The event at `news:0:OFFSET`, whose id is `eOFFSET` unless one is given."""
    record, time = Record(text.encode(), "news:0", offset), START + int(hour * HOUR)
    event = Event(record, time, id or f"e{offset}", scope, lineage.pop("title", ""), text)
    entry = Published(output, f"news.{output}:0", offset, record, lineage or {"reason": "new"})
    row = row_of(entry, event, time, time)
    row.key = first_key(time)
    return row, content_of(entry, event, link)


def duplicate(offset, text="", of=0, output="duplicates", **more):
    lineage = {"match": "near", "similarity": "0.93", "threshold": "0.7"}
    lineage |= {"original_id": f"e{of}", "original_source": f"news:0:{of}"}
    return arrival(offset, text, output, **lineage | more)


class Index(ExitStack):
    def __init__(self, path):
        super().__init__()
        self.path = path
        self.enter_context(claimed(path))
        self.writer = IndexWriter(self.enter_context(closing(for_writing(path))))
        self.writer.resume("news")
        self.takedowns = TakeDowns(self.writer)
        self.readers = self.enter_context(closing(IndexReaders(path)))

    def snapshot(self, scope=None):
        return self.readers.snapshot(scope)

    def add(self, *arrivals):
        for row, _ in arrivals:
            row.erased = self.takedowns.withholds(row)
        self.writer.add(arrivals)
        self.writer.commit({})

    def take_down(self, offset, scope=""):
        request, source = f"request-{next(_requests)}", f"news:0:{offset}"
        takedown = TakeDown(source, "digest", f"e{offset}", scope, None, "word:3", ENTRY)
        self.takedowns.add([ActionResult(request, source, "digest", "blocked", takedown=takedown)])
        self.writer.commit({})

    def rows(self, words="", category=None, **filters):
        with self.snapshot() as reader:
            return reader.find(SearchQuery(category, words, **filters), None, 10**6).rows

    def ids(self, *search, **filters):
        return [row.id for row in self.rows(*search, **filters)]

    def bytes_on_disk(self):
        return bytes_on_disk(self.path)


def bytes_on_disk(database):
    """Read by another process, since closing a file would drop this one's locks on it."""
    return subprocess.check_output(["cat", *database.parent.glob(f"{database.name}*")])
