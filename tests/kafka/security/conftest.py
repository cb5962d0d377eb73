import pytest
from confluent_kafka.admin import ScramMechanism

from tests.kafka.security.secured import USER, SecuredBroker


@pytest.fixture(scope="session")
def secured(tmp_path_factory):
    with SecuredBroker(tmp_path_factory.mktemp("secured")) as broker:
        broker.add_user(USER, ScramMechanism.SCRAM_SHA_256)
        broker.add_user(USER, ScramMechanism.SCRAM_SHA_512)
        yield broker
