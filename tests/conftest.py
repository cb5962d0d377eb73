import os
from contextlib import ExitStack

import pytest

from tests.support.broker import Broker
from tests.support.cluster import Cluster
from tests.support.service import Service

# `make quick` leaves out a test that has one of these fixtures, or whose name starts as below.
SERVER_FIXTURES = {"browser", "kafka", "run_service", "s3", "secured", "spark"}
SERVER_TESTS = (
    "tests/chaos/test_chaos.py",
    "tests/chaos/test_regressions.py",
    "tests/chaos/test_upgrade.py",
    "tests/demo/",
    "tests/deploy/",
    "tests/kafka/test_blocks.py",
    "tests/kafka/test_three_brokers.py",
    "tests/spark/",
)
SLOW_TESTS = (  # they compile every kernel again, or run kernels as plain Python
    "tests/kernels/test_bounds.py",
    "tests/matching/rules/test_bounds.py",
    "tests/matching/rules/test_growth.py",
    "tests/matching/stories/test_bounds.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SERVER_FIXTURES.intersection(item.fixturenames) or item.nodeid.startswith(SERVER_TESTS):
            item.add_marker("server")
        if item.nodeid.startswith(SLOW_TESTS):
            item.add_marker("slow")
    _mix_waiting_with_working(items)


def _mix_waiting_with_working(items):
    """Tests of servers mostly wait. If they all ran at the same time, the cores would be idle."""
    files = dict.fromkeys(item.path for item in items)
    waiting = {item.path for item in items if item.get_closest_marker("server")}
    for waits in (True, False):
        alike = [path for path in files if (path in waiting) == waits]
        files |= {path: index / len(alike) for index, path in enumerate(alike)}
    items.sort(key=lambda item: (files[item.path], item.path))


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """A broker shared by many tests: the one that TEST_KAFKA names, or else a new one."""
    if address := os.environ.get("TEST_KAFKA"):
        yield Cluster(address)
    else:
        with Broker(tmp_path_factory.mktemp("kafka")) as broker:
            yield broker


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    from tests.support.s3 import S3Server

    server = S3Server(tmp_path_factory.mktemp("s3"))
    with ExitStack() as running:
        with pytest.MonkeyPatch.context() as monkeypatch:
            server.isolate(monkeypatch)
            running.enter_context(server)
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    """An empty folder on an S3 server, to which the environment leads."""
    from firstcopy.files.places.s3_client import client
    from tests.support.s3 import Prefix

    s3_server.isolate(monkeypatch)
    client.cache_clear()
    return Prefix(s3_server)


@pytest.fixture
def run_service(tmp_path):
    """Starts `firstcopy run --bootstrap-servers ... ARGUMENTS`, and kills it after the test."""
    services = []

    def start(cluster, *arguments, **options):
        directory = tmp_path / f"replica-{len(services)}"
        address = ["--bootstrap-servers", cluster.bootstrap_servers]
        services.append(Service(directory, *address, *arguments, **options))
        return services[-1].start()

    yield start
    for number, service in enumerate(services):
        service.kill()
        print(f"--- replica {number} ---\n{service.log[-8000:]}")  # shown if the test failed
