"""Serves /metrics, /healthz and /readyz."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from firstcopy.observe.metrics import Metrics
from firstcopy.web.http.server import listen, running


@contextmanager
def serving(metrics: Metrics, address: str) -> Iterator[int]:
    """Answer until the block ends. Yields the port, for those who gave 0."""
    # A connection that was kept alive would meet its deadline in the middle of some scrape.
    with (
        listen(address, "--listen") as listener,
        running(_application(metrics), listener, keep_alive=False),
    ):
        yield listener.getsockname()[1]


def _application(metrics: Metrics) -> Starlette:
    one_scrape = asyncio.Lock()

    async def scrape(request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        async with one_scrape:
            if await request.is_disconnected():
                return Response()
            # It reads the disk, which must not hold up a probe.
            page = await asyncio.to_thread(encode, metrics.collector)
        return Response(page, media_type=content_type)

    async def health(_: Request) -> Response:
        # Says nothing of the broker or a restore: a restart would help neither.
        return PlainTextResponse("ok\n")

    async def readiness(_: Request) -> Response:
        status = HTTPStatus.OK if metrics.ready else HTTPStatus.SERVICE_UNAVAILABLE
        return PlainTextResponse(f"{metrics.role}\n", status)

    async def not_found(*_: object) -> Response:
        return PlainTextResponse("try /metrics, /healthz or /readyz\n", HTTPStatus.NOT_FOUND)

    routes = [Route("/metrics", scrape), Route("/healthz", health), Route("/readyz", readiness)]
    return Starlette(routes=routes, exception_handlers={HTTPStatus.NOT_FOUND: not_found})
