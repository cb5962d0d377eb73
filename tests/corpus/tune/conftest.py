from tests.web.pages.browser import browser  # noqa: F401
