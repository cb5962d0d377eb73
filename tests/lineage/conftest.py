import pytest

from tests.lineage.helpers import Topics


@pytest.fixture(autouse=True)
def in_a_directory_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def topics(kafka):
    """Makes an input topic, for a service with these settings."""

    def make(*settings, partitions=1, config=None):
        return Topics(kafka, kafka.topic(partitions, config), settings)

    return make


@pytest.fixture
def serve(run_service):
    return lambda run, *more: run_service(run.kafka, *run.service_arguments, *more)
