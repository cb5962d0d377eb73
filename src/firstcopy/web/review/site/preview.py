"""What a take-down would match among the kept events, worked out as the owner will."""

from collections.abc import Sequence
from dataclasses import dataclass

from firstcopy.actions.blocklist import Blocklist
from firstcopy.actions.common_wording import LATEST, measured, unmeasured
from firstcopy.events.batches import batches
from firstcopy.events.columnar import Events
from firstcopy.events.model import Event, Record, parse_source
from firstcopy.matching.batch import Batch, sign
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding
from firstcopy.signing.shingler import Shingler
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.index.rows import Row, StoredContent

MOST_CHARACTERS = 16 * 2**20  # of the kept events that are read
PIECE = 2**20


@dataclass(frozen=True)
class Preview:
    matched: list[Row]  # their copies and edits would be stopped too
    sharing: list[Row]  # they have some of its wording, which therefore would not count
    compared: int


def preview(
    reader: IndexReader, settings: EngineSettings, chosen: Sequence[Row], also: Sequence[Row]
) -> Preview:
    """Compares the chosen, which are of one scope, with the latest kept events and those `also`."""
    settings = settings.of_scope(chosen[0].scope if chosen else None)
    shingler, banding = Shingler(settings), Banding.for_threshold(settings.threshold)

    def signed(events: Sequence[tuple[Row, StoredContent]]) -> Batch:
        return sign(Events.of([_event(*each) for each in events]), shingler, banding, False)

    chosen = [row for row in chosen if not row.erased]
    ours = signed([(row, reader.content(row)) for row in chosen])
    if not ours.has_text.any():
        return Preview([], [], 0)
    latest = reader.latest_kept(chosen[0].scope, LATEST, MOST_CHARACTERS)
    offered = [(row, reader.content(row)) for row in also if not (row.is_held_back or row.erased)]
    kept = {row.source: (row, content) for row, content in (*latest, *offered)}
    pieces = batches(kept.values(), lambda each: len(each[1].text), PIECE)
    originals = [signed(piece).columns for piece in pieces]

    labels, sources = settings.revisions == "ignore", {row.source for row in chosen}
    released = {source for source, (row, _) in kept.items() if row.released}
    found = [
        measured(unmeasured(ours, index, row.digest, None, labels), originals, sources, released)
        for index, row in enumerate(chosen)
        if ours.has_text[index]
    ]
    blocklist = Blocklist([one.takedown for one in found], settings.threshold, table=False)
    matched = {each.sources[at] for each in originals for at, _ in blocklist.by_wording(each)}
    sharing = {name for one in found for name in one.shared_with}
    others = [row for row, _ in kept.values() if row.source not in sources]
    return Preview(
        [row for row in others if row.source in matched],
        [row for row in others if row.source not in matched and {row.id, row.source} & sharing],
        len(others),
    )


def _event(row: Row, content: StoredContent) -> Event:
    record = Record(row.digest.encode(), *parse_source(row.source))
    return Event(record, 0, row.id, row.scope, content.title, content.text)
