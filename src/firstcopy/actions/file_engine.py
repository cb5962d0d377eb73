"""The engine of `firstcopy file` and of Python, whose record of actions is a file."""

from collections.abc import Collection
from pathlib import Path

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.decision import next_measured
from firstcopy.actions.log import ActionLog, read_actions, write_actions
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.engine import Batch, Judgement


class FileEngine(BlockingEngine):
    _record: Path | None = None

    def heed(self, record: Path | None) -> None:
        """Hold the blocks that are in this file now, and add to it what follows from them."""
        self._record, actions = record, ActionLog(read_actions(record))
        while action := next_measured(actions, self):
            write_actions(record, [action])
            actions.add(action)
        self.hold(actions.standing)

    def judge(
        self, batch: Batch, behind: Collection[str] = (), unread: Offsets | None = None
    ) -> Judgement:
        judgement = super().judge(batch, behind, unread)
        write_actions(self._record, judgement.edits)
        return judgement
