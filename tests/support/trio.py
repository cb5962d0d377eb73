"""A real three-node Apache Kafka, in which every topic has three replicas and needs two."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from tests.support.broker import VERSION, Broker, Quorum
from tests.support.cluster import Cluster
from tests.support.processes import wait_for

NODES = (1, 2, 3)
_PROPERTIES = {
    "default.replication.factor": 3,
    "min.insync.replicas": 2,
    "offsets.topic.replication.factor": 3,
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    "transaction.state.log.num.partitions": 3,
    # Leaders go back to a restarted broker soon, so that each restart moves some.
    "leader.imbalance.check.interval.seconds": 5,
    "num.network.threads": 1,
    "num.io.threads": 3,
}


class Trio(Cluster):
    """`brokers` maps each node's id to a `Broker`, to `stop`, `kill` and `start`.

    Each is a controller too, so two must be up. `listeners` is as for `Broker`, for each node's id.
    """

    def __init__(self, directory, properties=None, *, listeners=None, version=VERSION):
        quorum = Quorum(NODES)
        self.brokers = {
            node: Broker(
                Path(directory) / f"broker-{node}",
                _PROPERTIES | (properties or {}),
                listeners=(listeners or {}).get(node),
                version=version,
                node=node,
                quorum=quorum,
            )
            for node in NODES
        }
        super().__init__(",".join(each.bootstrap_servers for each in self.brokers.values()))
        self._admins = {}

    def __enter__(self):
        try:
            with ThreadPoolExecutor(len(NODES)) as pool:
                list(pool.map(Broker.start, self.brokers.values()))
            self.wait_until_in_sync()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for broker in self.brokers.values():
            broker.kill()

    @property
    def admin(self):
        """A new client whenever a broker has come or gone: an old one may wait for the dead."""
        up = [broker for broker in self.brokers.values() if broker.listening]
        processes = tuple(broker.process.pid for broker in up)
        if (admin := self._admins.get(processes)) is None:
            addresses = ",".join(broker.bootstrap_servers for broker in up)
            admin = AdminClient(self.config | {"bootstrap.servers": addresses})
            self._admins = {processes: admin}
        return admin

    def leader(self, topic, partition=0):
        """The `Broker` that leads a partition, once a running one does."""

        def running_leader():
            with suppress(KafkaException, KeyError):
                partitions = self.admin.list_topics(topic, timeout=2).topics[topic].partitions
                broker = self.brokers[partitions[partition].leader]
                return broker if broker.running else None
            return None

        return wait_for(running_leader, f"a leader of {topic}:{partition}")

    def lacks_a_leader(self):
        """Whether a broker says that some partition has no leader, or names one that is down."""
        up = {node for node, broker in self.brokers.items() if broker.listening}
        with suppress(KafkaException):
            return any(
                each.leader not in up for each in _partitions(self.admin.list_topics(timeout=1))
            )
        return False

    def in_sync(self):
        """Whether the running brokers, and only they, are in sync in every partition."""
        up = {node for node, broker in self.brokers.items() if broker.running}
        with suppress(KafkaException):
            cluster = self.admin.list_topics(timeout=2)
            return set(cluster.brokers) == up and all(
                each.leader in up and set(each.isrs) == up & set(each.replicas)
                for each in _partitions(cluster)
            )
        return False

    def wait_until_in_sync(self):
        """What a rolling restart waits for before it stops the next broker."""
        wait_for(self.in_sync, "the brokers to be in sync", interval=0.3)


def _partitions(cluster):
    return [each for topic in cluster.topics.values() for each in topic.partitions.values()]
