"""Publishing a duplicate on request: the notes of the releases topic, and their handler."""
