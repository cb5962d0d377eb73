"""Each format that a file can have."""
