import pytest

from tests.events.producers import Producers
from tests.events.registry_server import RegistryServer


@pytest.fixture
def registry():
    with RegistryServer() as server:
        yield server


@pytest.fixture
def write(registry):
    return Producers(registry.url)
