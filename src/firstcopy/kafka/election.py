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
        self._membership: _Membership | None = None
        self._last: _Membership | None = None

    def join(self) -> None:
        if self._membership is None:
            self._last = self._membership = _Membership(self._clients, self._group, self._changelog)
            self._membership.start()

    def leave(self) -> None:
        membership, self._membership = self._membership, None
        if membership is not None:
            membership.over.set()

    def close(self) -> None:
        """Leave, and give the news time to reach the group."""
        self.leave()
        if self._last is not None:
            self._last.join(DEADLINE)

    @property
    def won(self) -> bool:
        return (membership := self._membership) is not None and membership.won

    def raise_failure(self) -> None:
        """What has ended the membership, if anything. Then leave, and join again."""
        if (membership := self._membership) is not None and membership.failure is not None:
            raise membership.failure


class _Membership(threading.Thread):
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
                    self._poll(member)
                    _leave_group(member)
        except Exception as error:
            self.failure = error

    def _poll(self, member: Consumer) -> None:
        """Returns when it is over, or the client has been outside the group for too long.

        One that has lost its coordinator may never look for it again
        (confluentinc/librdkafka#5511), and then nobody would be elected.
        """
        member.subscribe([self._changelog], self._on_assign, self._on_revoke, self._on_revoke)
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

    def _on_assign(self, member: Consumer, partitions: list[TopicPartition]) -> None:
        # The partition is only a token: nothing is read here.
        tokens = [TopicPartition(at.topic, at.partition, OFFSET_END) for at in partitions]
        member.incremental_assign(tokens)
        member.pause(tokens)
        self.won |= any(at.partition == 0 for at in partitions)

    def _on_revoke(self, member: Consumer, partitions: list[TopicPartition]) -> None:
        self.won &= all(at.partition != 0 for at in partitions)


def _leave_group(member: Consumer) -> None:
    """Closed amid a rebalance, it would tell nobody, and hold up the next one for a session."""
    member.unsubscribe()  # which waits for the rebalance, and then gives up the member's id
    due = time.monotonic() + DEADLINE
    while time.monotonic() < due:
        member.poll(0.1)
        if not member.memberid():
            return
