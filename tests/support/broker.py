"""A real one-node Apache Kafka. `python -m tests.support.broker [PORT]` runs one until Ctrl-C."""

import base64
import fcntl
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import pytest
from confluent_kafka import KafkaException

from tests.support.cluster import Cluster
from tests.support.processes import free_port, spawn, wait_for
from tests.support.tools import CACHE, require

VERSION = "4.4.0"
# Kafka 4.4 itself can break a transaction when it restarts: see docs/guarantees.md.
CRASH_SAFE_VERSION = "4.0.2"
_HERE = Path(__file__).parent
# The quick compiler alone and the simplest collector: a test broker's life is mostly its start.
_QUICK_START = ["-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
_AS_SHIPPED = ["-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20"]
_JVM_FLAGS = [
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    f"-Dlog4j2.configurationFile={_HERE / 'log4j2.properties'}",
]
_PROPERTIES = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "group.initial.rebalance.delay.ms": 0,
    # After a crash, the node may register again only when its last session has expired.
    "broker.session.timeout.ms": 4000,
    "broker.heartbeat.interval.ms": 500,
    # Retention is checked at the start only, so that old timestamps do not vanish under a test.
    "log.initial.task.delay.ms": 100,
    "log.retention.check.interval.ms": 86_400_000,
    # Nor does compaction remove records that a test is about to read, unless the test asks for it.
    "log.cleaner.backoff.ms": 86_400_000,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "log.index.size.max.bytes": 1 << 20,
}


def _jars(version):
    """Fetches Kafka's jars once for all processes, and returns their class path."""
    jars = CACHE / f"kafka-{version}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "kafka.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            partial = jars.with_suffix(".partial")
            project = ["-f", _HERE / "pom.xml", f"-Dkafka.version={version}"]
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            subprocess.run([require("mvn"), "-q", "-B", *project, *goal], check=True)
            partial.rename(jars)
    return f"{jars}/*"


class Quorum:
    """What the nodes of one cluster share."""

    def __init__(self, nodes):
        self.id = base64.urlsafe_b64encode(uuid.uuid4().bytes).rstrip(b"=").decode()
        self.addresses = {node: f"127.0.0.1:{free_port()}" for node in nodes}


class Broker(Cluster):
    """A broker of one's own, which keeps its address and data from one `start` to the next.

    `listeners` adds to the plain one, as {name: (security protocol, port, advertised port)}.
    Without `quick_start` the JVM is set up as in production, for measurements.
    `quorum` makes it node `node` of several: see `Trio`.
    """

    def __init__(
        self,
        directory,
        properties=None,
        *,
        port=None,
        listeners=None,
        quick_start=True,
        version=VERSION,
        node=1,
        quorum=None,
    ):
        port = port or free_port()
        super().__init__(f"127.0.0.1:{port}")
        self.port = port
        self.node = node
        self.process = None
        self._quorum = quorum or Quorum([node])
        self._jvm_flags = [*_JVM_FLAGS, *(_QUICK_START if quick_start else _AS_SHIPPED)]
        self._version = version
        self._directory = Path(directory)
        self._log = self._directory / "broker.log"
        self._properties = self._directory / "server.properties"
        self._directory.mkdir(parents=True, exist_ok=True)
        listeners = {"PLAINTEXT": ("PLAINTEXT", port, port)} | (listeners or {})
        network = _network(listeners, node, self._quorum.addresses)
        settings = _PROPERTIES | network | {"log.dirs": self._directory / "data"}
        lines = [f"{key}={value}\n" for key, value in (settings | (properties or {})).items()]
        self._properties.write_text("".join(lines))

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """Returns when the broker answers."""
        if not (self._directory / "data").exists():
            arguments = ["format", f"--cluster-id={self._quorum.id}", "--config", self._properties]
            assert self._java("kafka.tools.StorageTool", *arguments).wait() == 0, self.log
        self.process = self._java("kafka.Kafka", self._properties)
        wait_for(self._answers, "the broker to start", timeout=240)

    def stop(self):
        """Shuts down in good order."""
        self.process.terminate()
        self.process.wait(120)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    @property
    def log(self):
        return self._log.read_text()

    def _java(self, *arguments):
        command = [require("java"), *self._jvm_flags, "-cp", _jars(self._version), *arguments]
        with self._log.open("a") as log:
            return spawn(command, stdout=log, stderr=log, start_new_session=True)

    def _answers(self):
        assert self.running, f"the broker stopped:\n{self.log[-3000:]}"
        with suppress(KafkaException):
            return self.listening and bool(self.admin.list_topics(timeout=2).brokers)
        return False


def _network(listeners, node, controllers):
    bound = [f"{name}://127.0.0.1:{port}" for name, (_, port, _) in listeners.items()]
    advertised = [f"{name}://127.0.0.1:{port}" for name, (_, _, port) in listeners.items()]
    protocols = [f"{name}:{protocol}" for name, (protocol, _, _) in listeners.items()]
    return {
        "node.id": node,
        "controller.quorum.voters": ",".join(f"{n}@{at}" for n, at in controllers.items()),
        "listeners": ",".join([*bound, f"CONTROLLER://{controllers[node]}"]),
        "advertised.listeners": ",".join(advertised),
        "listener.security.protocol.map": ",".join([*protocols, "CONTROLLER:PLAINTEXT"]),
    }


def main(port=9092):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        sys.exit(f"Cannot listen on 127.0.0.1:{port}: {error.strerror}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="firstcopy-kafka-") as directory,
        Broker(directory, port=port) as broker,
    ):
        print(f"Kafka is at {broker.bootstrap_servers}. Ctrl-C stops it and deletes its data.")
        sys.stdout.flush()
        broker.process.wait()
        sys.exit(f"The broker stopped:\n{broker.log[-3000:]}")


if __name__ == "__main__":
    try:
        main(*map(int, sys.argv[1:]))
    except pytest.skip.Exception as missing_tool:
        sys.exit(missing_tool.msg)
