"""Removes near-duplicate content from streams, with evidence."""
