"""Whether an event is a copy of one that it resembles. Pure functions of the two texts."""
