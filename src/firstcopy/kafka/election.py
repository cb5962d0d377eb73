"""Decides which replica tries to be the owner. Safety does not rest on it, but on fencing."""

import threading
import time
from contextlib import closing

from confluent_kafka import OFFSET_END, Consumer, KafkaException, TopicPartition

from firstcopy.kafka.clients import DEADLINE, Clients


class Election:
    """The replicas subscribe to the changelog in one group; whoever gets its partition has won.

    Only `close` blocks.
    """

    def __init__(self, clients: Clients, group: str, changelog: str) -> None:
        self._clients = clients
        self._group = group
        self._changelog = changelog
        self._candidacy: _Candidacy | None = None
        self._last: _Candidacy | None = None

    def join(self) -> None:
        if self._candidacy is None:
            self._last = self._candidacy = _Candidacy(self._clients, self._group, self._changelog)
            self._candidacy.start()

    def leave(self) -> None:
        candidacy, self._candidacy = self._candidacy, None
        if candidacy is not None:
            candidacy.over.set()

    def close(self) -> None:
        """Leave, and give the news time to reach the group."""
        self.leave()
        if self._last is not None:
            self._last.join(DEADLINE)

    @property
    def won(self) -> bool:
        return (candidacy := self._candidacy) is not None and candidacy.won

    def raise_failure(self) -> None:
        """What has ended the candidacy, if anything. Then leave, and join again."""
        if (candidacy := self._candidacy) is not None and candidacy.failure is not None:
            raise candidacy.failure


class _Candidacy(threading.Thread):
    """A thread of its own, since each of the group's rebalances waits for every member's poll."""

    def __init__(self, clients: Clients, group: str, changelog: str) -> None:
        super().__init__(name="election", daemon=True)
        self._clients = clients
        self._permission = f"Read on group {group}"
        self._changelog = changelog
        self.over = threading.Event()
        self.won = False
        self.failure: Exception | None = None

    def run(self) -> None:
        try:
            while not self.over.is_set():
                with closing(self._clients.member()) as member:
                    self._stand(member)
                    _sign_off(member)
        except Exception as error:
            self.failure = error

    def _stand(self, member: Consumer) -> None:
        """Returns when it is over, or the client has been outside the group for too long.

        One that has lost its coordinator may never look for it again
        (confluentinc/librdkafka#5511), and then nobody would be elected.
        """
        member.subscribe([self._changelog], self._given, self._taken, self._taken)
        member_at = time.monotonic()
        try:
            while not self.over.is_set() and time.monotonic() - member_at < DEADLINE:
                with self._clients.needing(self._permission):
                    message = member.poll(0.1)
                    if message is not None and (error := message.error()):
                        raise KafkaException(error)
                if member.memberid():
                    member_at = time.monotonic()
        finally:
            self.won = False

    def _given(self, member: Consumer, partitions: list[TopicPartition]) -> None:
        # The partition is only a token: nothing is read here.
        tokens = [TopicPartition(at.topic, at.partition, OFFSET_END) for at in partitions]
        member.incremental_assign(tokens)
        member.pause(tokens)
        self.won |= any(at.partition == 0 for at in partitions)

    def _taken(self, member: Consumer, partitions: list[TopicPartition]) -> None:
        self.won &= all(at.partition != 0 for at in partitions)


def _sign_off(member: Consumer) -> None:
    """Closed amid a rebalance, it would tell nobody, and hold up the next one for a session."""
    member.unsubscribe()  # which waits for the rebalance, and then gives up the member's id
    due = time.monotonic() + DEADLINE
    while time.monotonic() < due:
        member.poll(0.1)
        if not member.memberid():
            return
