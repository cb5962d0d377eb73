from tests.web.http.conftest import start  # noqa: F401
from tests.web.pages.browser import browser  # noqa: F401
