"""A sample feed of invented stories, and the service at work on it."""

from pathlib import Path

FEED = Path(__file__).with_name("feed.jsonl")
