"""An editor at the pages."""

import pytest
from playwright.sync_api import expect


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("the keyboard does not reach it")


def answered(page, words):
    expect(page.locator("main .badge")).to_have_text(words)
