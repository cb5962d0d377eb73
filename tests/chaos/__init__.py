"""The fault harness. `python -m tests.chaos --help` shows how to run it."""
