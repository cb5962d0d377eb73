"""One batch with stories on: the judge's verdicts, and then the links of those that it keeps."""

from collections import defaultdict
from collections.abc import Callable
from typing import get_args

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.matching import codes
from firstcopy.matching.batch import Batch
from firstcopy.matching.batch_judge import BatchJudge
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.pool import RULES
from firstcopy.matching.rules.kinds import CORRECTION, DETAIL
from firstcopy.matching.scopes import EXCERPTS_ASIDE, REWRITES_ASIDE, STORIES, WINDOW, ScopeRules
from firstcopy.matching.stories.assignment import Candidate, StoryAssigner
from firstcopy.matching.stories.candidates import UNAVAILABLE, Candidates
from firstcopy.matching.stories.pair import EXCERPT, REWRITE, UNRELATED
from firstcopy.matching.stories.relation import RELATION, WHOLE_SCORE
from firstcopy.matching.stories.votes import EVENT, LEAST_VOTES, NUMBER, RANK, RARE, VOTES
from firstcopy.matching.verdict import REASONS, Original, Relation, Verdicts
from firstcopy.store.entry import StoryLink
from firstcopy.store.pending import PendingDelta

READ = 3  # candidates an event, if they have half the votes of the first
NEARLY_AS_MANY = 0.75
MOST_RANKED = 12  # the rest are read if one of those is unavailable, such as an earlier version

RELATIONS: dict[int, Relation] = dict(enumerate(get_args(Relation), UNRELATED + 1))
_NOT_COPIES = (codes.NEW, codes.REVISION, codes.RELEASED)
_COPIES = (codes.EXACT, codes.NEAR, codes.REPLAY)
_NOT_COMPARED = (codes.ERROR, codes.TOMBSTONE, codes.UNCHECKED, codes.WITHHELD)


class StoryLinker:
    def __init__(
        self, scopes: ScopeRules, pending: PendingDelta, batch: Batch, floors: Int64s,
        unread: Offsets,
    ) -> None:  # fmt: skip
        rules = scopes.table[batch.table[:, RULES]]
        self.candidates = Candidates(pending, batch, floors, unread, rules[:, WINDOW])
        self._batch, self._linked = batch, rules[:, STORIES] > 0
        self._unwanted = {EXCERPT: rules[:, EXCERPTS_ASIDE], REWRITE: rules[:, REWRITES_ASIDE]}

    def judge(
        self, new_judge: Callable[[], BatchJudge], copies: int = 0
    ) -> tuple[BatchJudge, Verdicts, dict[int, StoryLink]]:
        """Also gives, by index, the story links of those that join a story.

        No event may meet one that is set aside, and which those are is known only at the end. So
        the batch is judged again until the guess holds. Each time, a longer start of it is right.
        """
        guess, rounds = np.zeros(len(self._batch.events), bool), 0
        while True:
            judge = new_judge()
            verdicts, reasons = judge.verdicts(copies, guess), judge.rows[:, codes.REASON]
            searching, is_copy = np.isin(reasons, _NOT_COPIES), np.isin(reasons, _COPIES)
            # One that only has other wording, or more of it, may still be of the story.
            searching |= (reasons == codes.DIFFERS) & (judge.rows[:, codes.DIFFERENCE] >= DETAIL)
            searching &= self._linked
            if not rounds:
                may_change = bool(copies or any(map(np.any, self._unwanted.values())))
                self.candidates.look_up(searching | may_change)
            assigner = StoryAssigner(self.candidates, judge)
            links = self._links(judge, searching, assigner)
            aside = np.zeros(len(guess), bool)
            for event, link in links.items():
                unwanted = link.relation in self._unwanted and self._unwanted[link.relation][event]
                aside[event] = unwanted and link.redundant and reasons[event] == codes.NEW
            if judge.apart or (aside == guess)[~is_copy].all():
                self._complete(verdicts, judge, assigner, links, aside)
                return judge, verdicts, assigner.story_links
            # A copy of one that is set aside will most likely follow it.
            originals = judge.rows[:, codes.ORIGINAL]
            follows = is_copy & np.isin(originals, np.flatnonzero(aside))
            guess, rounds = np.where(is_copy, guess | follows, aside), rounds + 1
            del judge  # before the next is read

    def _links(
        self, judge: BatchJudge, searching: Bools, assigner: StoryAssigner
    ) -> dict[int, Candidate]:
        compared, links = self._compared(judge, searching), {}
        replaces = judge.rows[:, codes.REASON] == codes.PREFERRED
        succeeds = self._linked & (replaces | (judge.rows[:, codes.DIFFERENCE] == CORRECTION))
        for event in sorted([*compared, *np.flatnonzero(succeeds).tolist()]):
            if event not in compared:
                original = int(judge.numbers[judge.rows[event, codes.ORIGINAL]])
                (assigner.replace if replaces[event] else assigner.correct)(event, original)
            elif link := assigner.link(event, compared[event]):
                links[event] = link
        return links

    def _compared(self, judge: BatchJudge, searching: Bools) -> dict[int, list[Candidate]]:
        """Of the events that are related to any."""
        rows = self.candidates.ranked(searching, judge.indexed, LEAST_VOTES, MOST_RANKED)
        events, numbers = rows[:, EVENT], rows[:, NUMBER]
        most_votes = rows[np.arange(len(rows)) - rows[:, RANK], VOTES]
        read = (rows[:, RANK] < READ) & (2 * rows[:, VOTES] >= most_votes)
        # Of many that have a passage, such as variants of one text, the earliest is its source.
        close = rows[:, VOTES] >= NEARLY_AS_MANY * most_votes
        earliest = np.full(len(searching), 2**62)
        np.minimum.at(earliest, events[close], numbers[close])
        read |= numbers == earliest[events]
        found = self.candidates.results(events[read], numbers[read], judge.forgotten)
        if len(incomplete := events[read][found[:, RELATION] == UNAVAILABLE]):
            read |= np.isin(events, incomplete)
            found = self.candidates.results(events[read], numbers[read], judge.forgotten)
        table = np.column_stack([events[read], numbers[read], found, rows[read, RARE]])
        compared = defaultdict(list)
        related = np.isin(table[:, 0], table[found[:, RELATION] > UNRELATED, 0])
        self.candidates.load(table[related, 1])
        for event, *candidate in table[related].tolist():
            if not self.candidates.are_distinct(event, candidate[0]):
                compared[event].append(Candidate(*candidate))
        return compared

    def _complete(
        self, verdicts: Verdicts, judge: BatchJudge, assigner: StoryAssigner,
        links: dict[int, Candidate], aside: Bools,
    ) -> None:  # fmt: skip
        stories, reasons = verdicts.stories, judge.rows[:, codes.REASON]
        stories[:] = self._batch.events.names
        for event in np.flatnonzero(np.isin(reasons, _NOT_COMPARED) | ~self._linked).tolist():
            stories[event] = None
        for event, story_link in assigner.story_links.items():
            stories[event] = story_link.story
        copies = np.flatnonzero(np.isin(reasons, _COPIES) & self._linked)
        first = self.candidates.first
        numbers = judge.numbers[judge.rows[copies, codes.ORIGINAL]]
        self.candidates.load(numbers)
        for event, number in zip(copies.tolist(), numbers.tolist(), strict=True):
            stored = number < first
            stories[event] = (
                self.candidates.entry(number).story if stored else stories[number - first]
            )
        for event, link in links.items():
            if reasons[event] == codes.DIFFERS:
                continue  # its lineage names what it differs from
            entry, score = self.candidates.entry(link.number), link.score / WHOLE_SCORE
            verdicts.originals[event] = Original.of(entry, score)
            verdicts.relations[event] = relation = RELATIONS[link.relation]
            if aside[event] and relation != "extension":
                verdicts.codes[event] = REASONS.index(relation)
