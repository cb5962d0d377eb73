"""The engine of `firstcopy file` and of Python, whose record of actions is a file."""

import uuid
from collections.abc import Collection
from pathlib import Path

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.decision import next_measured
from firstcopy.actions.log import ActionLog, read_actions, write_actions
from firstcopy.actions.records import Erase, Erased, now
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.engine import HOLD_EXPIRY, Batch, Judgement


class FileEngine(BlockingEngine):
    _record: Path | None = None

    def heed(self, record: Path | None) -> None:
        """Hold the blocks that are in this file now, and add to it what follows from them."""
        self._record, actions = record, ActionLog(read_actions(record))
        while action := next_measured(actions, self):
            write_actions(record, [action])
            actions.add(action)
        self.hold(actions.standing)

    def erase(self, scope: str, who: str | None = None) -> Erased:
        """Forget the scope's entries, and end its blocks."""
        request, count = Erase(uuid.uuid4().hex, scope, now(), who), 0
        for batch in self.erasure(scope):
            self.process(batch, HOLD_EXPIRY)
            count += len(batch.erased)
        self.store.settle()
        answer = Erased(request.id, scope, now(), count)
        write_actions(self._record, [request, answer])
        self.heed(self._record)
        return answer

    def judge(
        self, batch: Batch, behind: Collection[str] = (), unread: Offsets | None = None
    ) -> Judgement:
        judgement = super().judge(batch, behind, unread)
        write_actions(self._record, judgement.edits)
        return judgement
