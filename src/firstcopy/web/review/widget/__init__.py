"""The script that warns an author while they type, and what answers it."""
