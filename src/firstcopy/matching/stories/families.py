"""Which story each event joins, so that a family cannot drift away from its first event."""

from typing import NamedTuple

import numpy as np

from firstcopy.matching.batch_judge import BatchJudge
from firstcopy.matching.stories.candidates import OUT_OF_REACH, Candidates
from firstcopy.matching.stories.pair import EXCERPT, EXTENSION, REWRITE, UNRELATED
from firstcopy.matching.stories.relation import WHOLE_SCORE
from firstcopy.store.entry import FIRST, FULLER, RETOLD, StoryLink

STILL_THE_STORY = WHOLE_SCORE * 0.35  # what a rewrite of a rewrite must score against their root
ONE_SUBJECT = WHOLE_SCORE * 0.5  # what two extensions of one event must score against each other


class Finding(NamedTuple):
    number: int
    relation: int
    score: int
    spare: int
    same_headline: int
    rare: int = 1  # see votes.py


def rests_on_a_template(finding: Finding, story: str, stories: list[str]) -> bool:
    """Wording that many originals share is no evidence of a rewrite, unless they are one story.

    `stories` are those of all the event's candidates.
    """
    common = finding.rare <= 0 and not finding.same_headline and stories.count(story) < 2
    return common and finding.relation == REWRITE


class Families:
    """Of one batch, whose events must be given in order."""

    def __init__(self, candidates: Candidates, judge: BatchJudge) -> None:
        self.story_links: dict[int, StoryLink] = {}  # by place, of the events that join a story
        self._candidates, self._forgotten = candidates, judge.forgotten
        self._ids_count = not judge.apart

    def story(self, number: int) -> str:
        story = self._story_link(number).story
        return self._candidates.entry(number).story if story is None else story

    def correct(self, event: int, number: int) -> None:
        """A correction takes its original's place in the story."""
        self._join(event, number, FULLER)

    def link(self, event: int, findings: list[Finding]) -> Finding | None:
        """The best by which the event may join a story; on a tie, the earliest."""
        own = self._candidates.entry(self._candidates.first + event).story
        stories = [self.story(one.number) for one in findings if one.relation != OUT_OF_REACH]
        related = [
            one
            for one in findings
            if one.relation > UNRELATED
            and not rests_on_a_template(one, self.story(one.number), stories)
        ]
        for finding in sorted(related, key=lambda finding: (-finding.score, finding.number)):
            link = self._vouched(event, finding)
            if link and not (link.relation == EXTENSION and self._is_header(link, findings)):
                if self._ids_count and self.story(link.number) == own:
                    return None  # an edit of the first event
                self._join(event, link.number, FULLER if link.relation == EXTENSION else RETOLD)
                return link
        return None

    def _story_link(self, number: int) -> StoryLink:
        first = self._candidates.first
        story_link = (
            self.story_links.get(number - first)
            if number >= first
            else self._candidates.entry(number).story_link
        )
        return story_link or StoryLink()

    def _join(self, event: int, number: int, standing: int) -> None:
        story_link = self._story_link(number)
        root = number if story_link.standing < standing else story_link.root
        self.story_links[event] = StoryLink(
            self.story(number), max(standing, story_link.standing), root
        )

    def _vouched(self, event: int, finding: Finding) -> Finding | None:
        """An excerpt cannot lead away. Any other step from a member is checked with its root."""
        story_link = self._story_link(finding.number)
        limit = {EXCERPT: RETOLD, REWRITE: FULLER, EXTENSION: FIRST}[finding.relation]
        if story_link.standing <= limit:
            return finding
        pair = np.array([event]), np.array([story_link.root])
        root = Finding(
            story_link.root, *self._candidates.findings(*pair, self._forgotten)[0].tolist()
        )
        if root.relation == OUT_OF_REACH:
            return None
        if finding.relation == REWRITE and root.score >= STILL_THE_STORY:
            return root if root.relation == REWRITE else finding
        if finding.relation == root.relation == EXTENSION and story_link.standing == FULLER:
            return finding
        return self._vouched(event, root) if root.relation > UNRELATED else None

    def _is_header(self, link: Finding, findings: list[Finding]) -> bool:
        """A text that has been continued with quite another is a header, and no teaser."""
        unrelated = (f for f in findings if f.relation == UNRELATED and f.score < ONE_SUBJECT)
        story_links = (self._story_link(finding.number) for finding in unrelated)
        return any(
            story_link.standing == FULLER and story_link.root == link.number
            for story_link in story_links
        )
