import gc
import itertools
import os

import pytest

from tests.support.broker import Broker
from tests.support.cluster import Cluster
from tests.support.service import Service

_tests_run = itertools.count(1)


@pytest.fixture(autouse=True)
def free_closed_engines():
    """A command that runs in this process freezes the garbage of all before it: gigabytes."""
    yield
    if next(_tests_run) % 20 == 0 and gc.get_freeze_count():
        gc.unfreeze()
        gc.collect()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """A broker shared by many tests: the one that TEST_KAFKA names, or else a new one."""
    if address := os.environ.get("TEST_KAFKA"):
        yield Cluster(address)
    else:
        with Broker(tmp_path_factory.mktemp("kafka")) as broker:
            yield broker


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
