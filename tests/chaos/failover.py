"""Times a standby's takeover, with default settings."""

import time

from tests.chaos.feed import SCOPE, feed
from tests.chaos.feeder import Feeder
from tests.chaos.fleet import INPUT, Fleet
from tests.chaos.replica import Replica

RATE = 1000  # events a second
SIGNALS = {"kill -9": Replica.crash, "freeze": Replica.freeze, "SIGTERM": Replica.terminate}


def failovers(directory, rounds, chance, kafka):
    """Yields a signal's name, and the seconds from it to another replica's first commit."""
    with Fleet(directory, ["--scope", SCOPE], kafka=kafka) as fleet:
        messages = feed(RATE * 3600, chance.random(), rough=False)
        feeder = Feeder(fleet.kafka, INPUT, messages, every=0.02)
        for name in [*SIGNALS] * rounds:
            yield name, _time_one(fleet, lambda: feeder.flow(RATE), SIGNALS[name], chance)


def _time_one(fleet, flow, signal, chance):
    fleet.settled_owner(fleet.replicas, flow)
    # At no fixed phase of the heartbeats, and after the group has taken in its last newcomer.
    due = time.monotonic() + chance.uniform(2, 3)
    fleet.wait_for(lambda: time.monotonic() > due, "a moment", flow)
    owner = fleet.settled_owner(fleet.replicas, flow)
    pid, began = owner.process.pid, time.monotonic()
    signal(owner)

    def takeover():
        others = owner.traps.last_commits.items()
        return next((at for other, at in others if other != pid and at > began), None)

    seconds = fleet.wait_for(takeover, "a takeover", flow) - began
    owner.thaw()
    return seconds
