"""A replica's index on disk. It is only a view of the changelog, so it can always be rebuilt."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.kafka.changelog import Position
from firstcopy.kafka.errors import RefusalError
from firstcopy.kafka.layout import ShardLayout
from firstcopy.matching.warm_up import warm_up
from firstcopy.settings.service import ServiceSettings
from firstcopy.store.directory import INDEX, claimed

log = logging.getLogger(__name__)


class State:
    def __init__(self, directory: Path, before_closing: Callable[[], None]) -> None:
        self._directory = directory
        self._aside = directory / "set-aside"
        self._before_closing = before_closing
        self._engine: BlockingEngine | None = None
        self._layout: ShardLayout | None = None
        self.from_scratch = False  # all that it holds was applied by this process

    @property
    def exists(self) -> bool:
        return (self._directory / INDEX).exists()

    def open(self, settings: ServiceSettings, layout: ShardLayout) -> BlockingEngine:
        """The engine, open already or not. Raises RefusalError if it was made from files."""
        if self._engine is None or layout != self._layout:
            self.close()
            self._engine = BlockingEngine(settings, self._directory, table=layout.table)
            self._layout = layout
            self.from_scratch = not self._engine.store.position
            warm_up(settings, self._directory / "warm-up")
        if self._engine.store.position == b"":
            raise RefusalError(
                f"the state in {self._directory} was made from files, and its originals are in no "
                "topic. Choose another --state-dir."
            )
        position = Position.decode(self._engine.store.position)
        if position and layout.has_a_new_changelog(position.layout):
            self.set_aside(f"{layout.changelog} was deleted and made again")
            return self.open(settings, layout)
        return self._engine

    def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine is not None:
            self._before_closing()
            engine.close()

    def set_aside(self, why: str) -> None:
        """Keep the index for inspection, in place of any that was kept before."""
        log.error("%s. The state is set aside in %s and rebuilt.", why.rstrip("."), self._aside)
        self._move_aside()

    def discard(self, why: str) -> None:
        log.warning("%s. The state is rebuilt from the changelog.", why.rstrip("."))
        self._move_aside()  # first, so that a crash leaves no half of an index
        shutil.rmtree(self._aside)

    def _move_aside(self) -> None:
        self.close()
        with claimed(self._directory) as index:
            shutil.rmtree(self._aside, ignore_errors=True)
            index.rename(self._aside)
