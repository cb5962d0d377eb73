from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.lineage.helpers import Topics
from tests.web.review.server import TOKEN, InProcess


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


@pytest.fixture
def visit(browser):
    """Logs in by keyboard. Afterwards nothing must have been loaded from elsewhere, or blocked."""
    contexts, surprises = [], []

    def visit(server, path="/", expecting=None, **options):
        address = f"http://{server.address}"
        contexts.append(browser.new_context(base_url=address, **options))
        page = contexts[-1].new_page()
        page.goto(path)
        page.on("request", lambda r: r.url.startswith(f"{address}/") or surprises.append(r.url))
        page.on(
            "console",
            lambda line: (expecting and expecting in line.text) or surprises.append(line.text),
        )
        page.on("pageerror", lambda error: surprises.append(error))
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.get_by_role("navigation")).to_be_visible()
        page.wait_for_load_state()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert surprises == []
