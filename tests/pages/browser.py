import pytest
from playwright.sync_api import sync_playwright

from tests.support.tools import require

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=OFFLINE)
