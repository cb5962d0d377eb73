"""Catches an id column that does not name events, such as a row's number or a chunk's document."""

from firstcopy.errors import FirstcopyError
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.versions import EDIT, LABEL
from firstcopy.settings.engine import EngineSettings

LEAST_LABELS = 10  # to tell by, once the input has ended
LEAST_LABELS_MIDWAY = 2000


class IdGuard:
    """For files and tables. Whoever sets --revisions has said what the ids are."""

    def __init__(self, settings: EngineSettings, in_python: bool = False) -> None:
        self._id, self._in_python = settings.id, in_python
        self.on_trial = "revisions" not in settings.model_fields_set
        self._events = self._edits = self._labels = 0

    def examine(self, id_uses: Int64s) -> None:
        """Raises FirstcopyError, as do the other methods."""
        if self.on_trial:
            self.count(len(id_uses), int((id_uses == EDIT).sum()), int((id_uses == LABEL).sum()))
            self._refuse(LEAST_LABELS_MIDWAY)

    def count(self, events: int, edits: int, labels: int) -> None:
        self._events += events
        self._edits += edits
        self._labels += labels

    def conclude(self) -> None:
        self._refuse(LEAST_LABELS)

    def _refuse(self, least: int) -> None:
        if self.on_trial and self._labels >= max(least, 2 * self._edits, self._events / 5):
            revisions = 'revisions="{}"' if self._in_python else "--revisions {}"
            raise FirstcopyError(
                f"{self._labels:,} of {self._events:,} events have the {self._id} of an earlier "
                "one with an unrelated text. As edits they would replace it, and its copies would "
                "be missed. Set --id to fields that are unique together, or "
                f"{revisions.format('ignore')} if ids are only labels, or "
                f"{revisions.format('keep')} if these are edits."
            )
