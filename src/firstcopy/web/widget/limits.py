"""Keeps one page, or one scope's pages, from using up the service's checks."""

import time
from collections import Counter
from collections.abc import Callable
from http import HTTPStatus

from firstcopy.web.http.model import Refusal
from firstcopy.web.widget.passes import Pass

PERIOD_SECONDS = 10
MOST_FOR_A_TOKEN = 10  # in a period; the script sends half as many at most
MOST_FOR_A_SCOPE = 300  # since an author can get new tokens at will


class RateLimits:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._counts: Counter[Pass | str] = Counter()

    def count(self, granted: Pass) -> None:
        """Raises Refusal for a request too many, which is then not counted."""
        if self._clock() >= self._started + PERIOD_SECONDS:
            self._started, self._counts = self._clock(), Counter()
        counts = self._counts
        if counts[granted] >= MOST_FOR_A_TOKEN or counts[granted.scope] >= MOST_FOR_A_SCOPE:
            raise Refusal(
                HTTPStatus.TOO_MANY_REQUESTS, f"too many checks. Wait {PERIOD_SECONDS} seconds."
            )
        counts.update([granted, granted.scope])
