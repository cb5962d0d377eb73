"""Does the faults: to a replica, to the brokers or to the offsets."""

import time

from tests.chaos.feed import PARTITIONS
from tests.chaos.fleet import INPUT
from tests.chaos.plan import ANY_TIME, UPHEAVALS
from tests.chaos.traps import IN_A_COMMIT, IN_A_TAKEOVER
from tests.support.proxy import Proxy

LONGEST_ABSENCE = 15  # seconds, for a replica that nobody replaces
BROKERS_PATIENCE = 300  # seconds


class Vandal:
    """Does each fault without waiting for the replicas to recover from the last.

    `stride` is how many events a quota meets as a backlog, and half of what a rewind goes back.
    """

    def __init__(self, fleet, brokers, feeder, stride, chance, meanwhile):
        self._fleet = fleet
        self._brokers = brokers
        self._feeder = feeder
        self._stride = stride
        self._chance = chance
        self._meanwhile = meanwhile
        self._shard = 0

    def strike(self, fault, following=None):
        """Returns the victim's name. The `following` fault's trap may have to be laid now."""
        in_a_takeover = following if following and following.point in IN_A_TAKEOVER else None
        harms = {fault.harm, in_a_takeover and in_a_takeover.harm}
        if harms & {"leader kill", *UPHEAVALS} and fault.point not in IN_A_TAKEOVER:
            self.await_brokers()
        if fault.harm in UPHEAVALS:
            self._fleet.note(fault.harm)
            self._upheave(fault.harm)
            return "the cluster"
        if fault.point == ANY_TIME:
            self._fleet.wait_for(self._after(0, 0.3), "a moment", self._meanwhile)
            running = self._fleet.wait_for(self._running, "a running replica", self._meanwhile)
            return self._harm(self._chance.choice(running), fault)
        victim = self._catch(fault.point)
        pid = victim.process.pid
        if in_a_takeover:
            victim.traps.arm(in_a_takeover.point)
        name = self._harm(victim, fault)
        victim.traps.release(pid, with_error=fault.harm == "error")
        return name

    def await_brokers(self):
        """Kafka survives the loss of one broker, and no more."""
        self._fleet.wait_for(
            self._brokers.idle, "the brokers", self._meanwhile, patience=BROKERS_PATIENCE
        )

    def _catch(self, point):
        if point in IN_A_COMMIT:
            self._shard = self._chance.randrange(len(self._fleet.shards))
        replicas = self._fleet.shards[self._shard]
        traps, began = replicas[0].traps, time.monotonic()
        if point in IN_A_COMMIT:
            traps.arm(point)

        def meanwhile():
            self._meanwhile()
            if point in IN_A_TAKEOVER:
                _unseat_whoever_commits_after(began + 1, replicas)

        pid = self._fleet.wait_for(traps.caught, f"a replica at {point!r}", meanwhile)
        (victim,) = [replica for replica in replicas if replica.process.pid == pid]
        return victim

    def _harm(self, victim, fault):
        self._fleet.note(f"{fault.harm}, {fault.point}, {victim.name}")
        match fault.harm:
            case "kill" | "wipe":
                victim.crash(wipe=fault.harm == "wipe")
            case "terminate":
                victim.terminate()
            case "freeze":
                victim.freeze()
                self._later(victim, self._replaced(victim), victim.thaw)
            case "partition":  # what it sent meanwhile arrives late
                victim.network(Proxy.stall)
                self._later(victim, self._replaced(victim), lambda: victim.network(Proxy.resume))
            case "cut":
                victim.network(Proxy.cut)
            case "lose answers":
                victim.network(Proxy.deafen)
                self._later(
                    victim, self._after(0.2, 1), lambda: victim.network(Proxy.cut, Proxy.resume)
                )
            case "leader kill":
                broker = self._a_leader()
                self._brokers.kill(broker, absence=self._chance.uniform(0, 6))
                return f"broker {broker.node}"
        return victim.name

    def _upheave(self, upheaval):
        match upheaval:
            case "rolling restart":
                self._brokers.roll()
            case "broker down":
                self._brokers.leave_down(self._a_leader())
            case "quota":
                self._brokers.throttle()
                self._feeder.send(self._stride)
            case "rewind":
                for (
                    replicas
                ) in self._fleet.shards:  # while the feed flows, or that would be a pause
                    self._fleet.settled_owner(replicas, self._meanwhile)
                self._feeder.flush()
                self._fleet.rewind(2 * self._stride // PARTITIONS)

    def _a_leader(self):
        """Of the changelog, of part of the input, or of a coordinator's partition."""
        kafka, changelog = self._fleet.kafka, f"{self._fleet.groups[self._shard]}.changelog"
        topic = self._chance.choice([changelog, INPUT, "__transaction_state", "__consumer_offsets"])
        return kafka.leader(topic, self._chance.choice(kafka.partitions(topic)))

    def _later(self, victim, due, remedy):
        victim.later(due, lambda: (remedy(), self._fleet.note(f"{victim.name} is let go")))

    def _running(self):
        return [replica for replica in self._fleet.replicas if replica.running]

    def _after(self, least, most):
        due = time.monotonic() + self._chance.uniform(least, most)
        return lambda: time.monotonic() > due

    def _replaced(self, victim):
        now = time.monotonic()
        long_enough, too_long = self._after(0.2, 3), self._after(LONGEST_ABSENCE, LONGEST_ABSENCE)
        return lambda: too_long() or (long_enough() and victim.replaced_since(now))


def _unseat_whoever_commits_after(moment, replicas):
    """The last victim may have been replaced already, and then no takeover would follow."""
    for replica in replicas:
        if replica.traps.last_commits.get(replica.process.pid, 0) > moment and not replica.harmed:
            replica.terminate()
