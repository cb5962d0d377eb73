"""What releases, blocks and lifts should do, written plainly: lists, sets and every pair."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Event:
    number: int  # its place in the whole input
    batch: int
    id: str
    text: str


@dataclass
class Block:
    event: Event
    spared: set  # ids
    texts: list = field(default_factory=list)  # of its edits


def shingles(text):
    words = text.split()
    return set(zip(words, words[1:], words[2:], strict=False))


def similarity(one, other):
    return len(shingles(one) & shingles(other)) / len(shingles(one) | shingles(other))


def has_wording(one, other):
    ours, theirs = shingles(one), shingles(other)
    return len(ours & theirs) >= 0.8 * min(len(ours), len(theirs))


class Reference:
    """A file that is read again has no offsets to go by, and its run replaces its outputs."""

    def __init__(self, on_files):
        self.on_files = on_files
        self.events, self.kept, self.blocks = [], [], {}
        self.published, self.released, self.original_ids = set(), set(), {}

    def send(self, events):
        self.events += events
        return [self._judge(event) for event in events]

    def rewind(self, batch):
        again = [event for event in self.events if event.batch >= batch]
        if self.on_files:
            self.published -= set(again)
        return [self._judge(event) for event in again]

    def release(self, event):
        if event in self.published:
            return "already_clean"
        blocked_ids = {block.event.id for block in self.blocks.values()}
        copies_blocked = self.original_ids[event] in blocked_ids and event not in self.released
        later = self.events[event.number + 1 :]
        is_edited = any(each.id == event.id and each.text != event.text for each in later)
        if self._blocks_of(event) or copies_blocked or is_edited:
            return "refused"
        self.released.add(event)
        self._keep(event, self.kept)
        return "released"

    def block(self, event):
        if event in self.blocks:
            return "already_blocked"
        released = {each.id for each in self.released}
        copies = [e for e in self.kept if has_wording(e.text, event.text) and e not in self.blocks]
        self.blocks[event] = Block(event, released & {each.id for each in copies} - {event.id})
        return "blocked"

    def lift(self, event):
        return "lifted" if self.blocks.pop(event, None) else "not_blocked"

    def _blocks_of(self, event):
        def stops(block):
            texts = [] if event.id in block.spared else [block.event.text, *block.texts]
            return event.id == block.event.id or any(has_wording(event.text, t) for t in texts)

        return list(filter(stops, self.blocks.values()))

    def _judge(self, event):
        if blocks := self._blocks_of(event):
            for block in blocks:
                if event.id == block.event.id and not has_wording(event.text, block.event.text):
                    block.texts.append(event.text)
            return self._set_aside(event, [block.event for block in blocks], "blocked")
        known = [each for each in self.kept if self.on_files or each.number <= event.number]
        versions = [each for each in known if each.id == event.id]
        if event in known:
            return self._keep(event, known, "replay")
        if resent := [each for each in versions if each.text == event.text]:
            return self._set_aside(event, resent, "exact")
        if versions:
            return self._keep(event, known, "revision")
        if similar := [each for each in known if similarity(each.text, event.text) >= 0.7]:
            is_exact = any(each.text == event.text for each in similar)
            return self._set_aside(event, similar, "exact" if is_exact else "near")
        return self._keep(event, known, "new")

    def _set_aside(self, event, originals, reason):
        closest = max(originals, key=lambda each: similarity(each.text, event.text))
        self.original_ids[event] = closest.id
        return reason, closest.id

    def _keep(self, event, known, reason=None):
        replaced = [each for each in known if each.id == event.id and each != event]
        self.kept = [each for each in self.kept if each not in replaced]
        self.kept += [event] * (event not in self.kept)
        self.published.add(event)
        return reason, None
