"""Decides which replica tries to be the owner. Safety does not rest on it, but on fencing."""

from confluent_kafka import OFFSET_END, Consumer, KafkaException, TopicPartition

from firstcopy.kafka.clients import Clients


class Election:
    """The replicas subscribe to the changelog in one group; whoever gets its partition has won."""

    def __init__(self, clients: Clients, group: str, changelog: str) -> None:
        self._clients = clients
        self._group = group
        self._changelog = changelog
        self._member: Consumer | None = None
        self._won = False

    def join(self) -> None:
        if self._member is None:
            self._member = self._clients.consumer()
            self._member.subscribe([self._changelog], self._given, self._taken, self._taken)

    def leave(self) -> None:
        member, self._member, self._won = self._member, None, False
        if member is not None:
            member.close()

    def won(self) -> bool:
        """Does not block. Call it often: the group's rebalances wait for it."""
        if self._member is None:
            return False
        with self._clients.needing(f"Read on group {self._group}"):
            message = self._member.poll(0)
            if message is not None and (error := message.error()):
                raise KafkaException(error)
        return self._won

    def _given(self, member: Consumer, partitions: list[TopicPartition]) -> None:
        # The partition is only a token: nothing is read here.
        tokens = [TopicPartition(at.topic, at.partition, OFFSET_END) for at in partitions]
        member.incremental_assign(tokens)
        member.pause(tokens)
        self._won |= any(at.partition == 0 for at in partitions)

    def _taken(self, member: Consumer, partitions: list[TopicPartition]) -> None:
        self._won &= all(at.partition != 0 for at in partitions)
