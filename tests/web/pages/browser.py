import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.tools import require

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)  # the machine may be busy
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=OFFLINE)
