from tests.http.conftest import start  # noqa: F401
from tests.pages.browser import browser  # noqa: F401
