"""What a replica is at any time, and every way in which that changes."""

import logging
from typing import Literal

from firstcopy.observe.metrics import Metrics, Role

log = logging.getLogger("firstcopy.kafka.service")  # the manual names it

RoleEvent = Literal[
    "opened",  # the state is open, and the changelog is about to be read
    "caught up",
    "fell behind",  # or the state was cleared
    "took over",
    "term ended",
    "stalled",  # it was elected, made no progress, and has handed over
]

# What is not listed cannot happen.
TRANSITIONS: dict[Role, dict[RoleEvent, Role]] = {
    "starting": {
        "opened": "restoring",
        "fell behind": "restoring",
    },
    "restoring": {
        "opened": "restoring",
        "caught up": "standby",
        "fell behind": "restoring",
    },
    "standby": {
        "opened": "standby",
        "caught up": "standby",
        "fell behind": "restoring",
        "took over": "owner",
        "stalled": "stalled",
    },
    "owner": {
        "fell behind": "restoring",
        "term ended": "standby",
        "stalled": "stalled",
    },
    "stalled": {
        "opened": "stalled",
        "caught up": "standby",
        "fell behind": "restoring",
    },
}


class Roles:
    """Keeps the role. The log and the metrics only mirror it."""

    def __init__(self, group: str, metrics: Metrics) -> None:
        self._group = group
        self._metrics = metrics
        self.current: Role = "starting"

    def transition(self, event: RoleEvent) -> None:
        role = TRANSITIONS[self.current][event]
        if role != self.current:
            self.current = role
            log.info("%s is now %s here", self._group, role, extra={"role": role})
            self._metrics.become(role)
