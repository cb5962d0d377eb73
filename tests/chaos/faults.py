"""The faults: what is done, to which replica, and when."""

import time
from itertools import count, islice
from typing import NamedTuple

from tests.chaos.traps import IN_A_COMMIT, IN_A_TAKEOVER

ANY_TIME = "any time"
# How often each is chosen for a fault at any time. At a point, all have their turn.
HARMS = {
    "kill": 5,
    "wipe": 2,
    "terminate": 3,
    "freeze": 6,
    "partition": 5,
    "cut": 6,
    "lose answers": 4,
    "error": 0,
    "broker": 0.5,
}
LONGEST_ABSENCE = 15  # seconds, for a replica that nobody replaces


class Fault(NamedTuple):
    point: str
    harm: str


def plan(faults, chance):
    """The first 21 reach each point and do each harm; the first 189 do each at each."""
    return list(islice(_endless_plan(chance), faults))


def _endless_plan(chance):
    points, harms = [*IN_A_COMMIT, *IN_A_TAKEOVER], list(HARMS)
    chance.shuffle(points)
    chance.shuffle(harms)
    for turn in count():
        for place, point in enumerate(points):
            if point in IN_A_TAKEOVER:  # which needs the owner to go first
                yield Fault("applied", chance.choice(["kill", "terminate"]))
            yield Fault(point, harms[(place + turn) % len(harms)])
            yield Fault(ANY_TIME, chance.choices(list(HARMS), HARMS.values())[0])


class Vandal:
    """Does each fault without waiting for the replicas to recover from the last."""

    def __init__(self, fleet, chance, meanwhile):
        self._fleet = fleet
        self._chance = chance
        self._meanwhile = meanwhile
        self._shard = fleet.shards[0]

    def strike(self, fault, following=None):
        """Returns the victim's name. The `following` fault's trap may have to be laid now."""
        if fault.point == ANY_TIME:
            self._fleet.wait_for(self._after(0, 0.5), "a moment", self._meanwhile)
            running = self._fleet.wait_for(self._running, "a running replica", self._meanwhile)
            victim = self._chance.choice(running)
            self._harm(victim, fault.harm)
            return victim.name
        if fault.point in IN_A_COMMIT:
            self._shard = self._chance.choice(self._fleet.shards)
            self._shard[0].traps.arm(fault.point)
        traps = self._shard[0].traps
        began = time.monotonic()

        def meanwhile():
            self._meanwhile()
            if fault.point in IN_A_TAKEOVER:
                self._unseat_whoever_commits_after(began + 1)

        pid = self._fleet.wait_for(traps.caught, f"a replica at {fault.point!r}", meanwhile)
        (victim,) = [replica for replica in self._shard if replica.process.pid == pid]
        if following and following.point in IN_A_TAKEOVER:
            traps.arm(following.point)
        self._harm(victim, fault.harm)
        traps.release(pid, with_error=fault.harm == "error")
        return victim.name

    def _harm(self, victim, harm):
        match harm:
            case "kill" | "wipe":
                victim.crash(wipe=harm == "wipe")
            case "terminate":
                victim.terminate()
            case "freeze":
                victim.freeze()
                victim.later(self._replaced(victim), victim.thaw)
            case "partition":  # what it sent meanwhile arrives late
                victim.proxy.stall()
                victim.later(self._replaced(victim), victim.proxy.resume)
            case "cut":
                victim.proxy.cut()
            case "lose answers":
                victim.proxy.deafen()
                victim.later(
                    self._after(0.2, 1), lambda: (victim.proxy.cut(), victim.proxy.resume())
                )
            case "broker":
                broker = self._fleet.broker
                self._chance.choice([broker.kill, broker.stop])()
                broker.start()

    def _unseat_whoever_commits_after(self, moment):
        """The last victim may have been replaced already, and then no takeover would follow."""
        for replica in self._shard:
            if (
                replica.traps.last_commits.get(replica.process.pid, 0) > moment
                and not replica.harmed
            ):
                replica.terminate()

    def _running(self):
        return [replica for replica in self._fleet.replicas if replica.running]

    def _after(self, least, most):
        due = time.monotonic() + self._chance.uniform(least, most)
        return lambda: time.monotonic() > due

    def _replaced(self, victim):
        now = time.monotonic()
        long_enough, too_long = self._after(0.2, 3), self._after(LONGEST_ABSENCE, LONGEST_ABSENCE)
        return lambda: too_long() or (long_enough() and victim.replaced_since(now))
