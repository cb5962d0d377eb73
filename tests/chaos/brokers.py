"""What is done to Kafka itself: one thing at a time, on a thread, while other faults go on."""

import threading
from concurrent.futures import ThreadPoolExecutor

QUOTA = 128 * 1024  # bytes a second, on each broker
CLIENT_ID = "firstcopy"


class BrokerFaults:
    """A broker stays down, and a quota lasts, for `spell` seconds. `note` is told of each step."""

    def __init__(self, kafka, spell, note):
        self._kafka = kafka
        self._spell = spell
        self._note = note
        self._closing = threading.Event()
        self._thread = ThreadPoolExecutor(1, "brokers")
        self._work = self._thread.submit(lambda: None)

    def idle(self):
        """Whether the last fault is over, and all brokers are in sync. Raises what it raised."""
        return self._work.done() and self._work.result() is None

    def close(self):
        """Cuts the last fault short, and leaves the cluster whole."""
        self._closing.set()
        self._thread.shutdown()

    def kill(self, broker, absence):
        broker.kill()
        self._note(f"broker {broker.node} is killed")
        self._work = self._thread.submit(self._bring_back, broker, absence)

    def leave_down(self, broker):
        self._work = self._thread.submit(self._restart, [broker], self._spell)

    def roll(self):
        self._work = self._thread.submit(self._restart, self._kafka.brokers.values(), 0)

    def throttle(self):
        self._kafka.set_quota(CLIENT_ID, producer_byte_rate=QUOTA)
        self._work = self._thread.submit(self._lift_quota)

    def _restart(self, brokers, absence):
        for broker in brokers:
            self._note(f"broker {broker.node} is told to stop")
            broker.stop()
            self._bring_back(broker, absence)

    def _bring_back(self, broker, absence):
        self._closing.wait(absence)
        broker.start()
        self._kafka.wait_until_in_sync()
        self._note(f"broker {broker.node} is back in sync")

    def _lift_quota(self):
        self._closing.wait(self._spell)
        self._kafka.set_quota(CLIENT_ID, producer_byte_rate=None)
        self._note("the quota is lifted")
