"""Share a long task that releases the GIL with a second thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def on_two_threads(work: Callable[[slice], Result], count: int, least: int) -> list[Result]:
    """The results for each part of so many items. Fewer than `least` are not worth a thread."""
    if count < least:
        return [work(slice(0, count))]
    with ThreadPoolExecutor(1, "second-half") as helper:
        second = helper.submit(work, slice(count // 2, count))
        return [work(slice(0, count // 2)), second.result()]
