"""`firstcopy tune`: what the settings would do to a sample of a stream."""
