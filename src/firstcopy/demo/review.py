"""The review server on the demo's feed."""

import secrets
import threading
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from firstcopy.demo.venue import Venue
from firstcopy.review.server import serving
from firstcopy.settings.base import build_settings
from firstcopy.settings.review import ReviewSettings


def serve_pages(console: Console, venue: Venue, directory: Path) -> None:
    """Until Ctrl-C. The token is made for this run, and opens nothing but invented events."""
    token = secrets.token_hex(8)
    own = {"review_token": token, "database": directory / "review.sqlite", "listen": "127.0.0.1:0"}
    settings = build_settings(ReviewSettings, venue.given | own)
    with serving(settings, cluster=venue.cluster) as server, suppress(KeyboardInterrupt):
        console.print("\nReview", style="bold")
        console.print(f"  Open http://127.0.0.1:{server.port}/ and log in with {token}")
        console.print("  Ctrl-C stops it.")
        server.wait(threading.Event())
