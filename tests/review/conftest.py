from contextlib import ExitStack

import pytest

from tests.review.server import InProcess
from tests.tools.helpers import Topics


@pytest.fixture
def review(tmp_path):
    """Starts a review server with the arguments of a run, and stops it after the test."""
    with ExitStack() as servers:

        def start(run, *more, database="review.sqlite"):
            server = InProcess(*run.arguments, "--database", tmp_path / database, *more)
            return servers.enter_context(server).wait_until_ready()

        yield start


@pytest.fixture
def stream(kafka, run_service):
    """Starts the service on a new topic. `send` returns once it has judged the events."""

    def start(*settings, partitions=1, config=None):
        run = Topics(kafka, kafka.topic(partitions, config), settings)
        run.service = run_service(kafka, *run.service_arguments).wait_until_ready()

        def send(*events):
            run.produce(*events)
            run.drained_by(run.service)

        run.send = send
        return run

    return start
