"""The review server on the demo's feed."""

import secrets
import threading
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from firstcopy.demo.cluster import DemoCluster
from firstcopy.settings.base import build_settings
from firstcopy.settings.review import ReviewSettings
from firstcopy.web.review.server import serving


def serve_pages(console: Console, cluster: DemoCluster, directory: Path) -> None:
    """Until Ctrl-C. The token is made for this run, and opens nothing but invented events."""
    token = secrets.token_hex(8)
    own = {"review_token": token, "database": directory / "review.sqlite", "listen": "127.0.0.1:0"}
    settings = build_settings(ReviewSettings, cluster.given | own)
    with serving(settings, cluster=cluster.admin) as server, suppress(KeyboardInterrupt):
        console.print("\nReview", style="bold")
        console.print(f"  Open http://127.0.0.1:{server.port}/ and log in with {token}")
        console.print("  Ctrl-C stops it.")
        server.wait(threading.Event())
