"""Reads the outputs into the file, from topics or from a run's files."""
