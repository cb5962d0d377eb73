"""`firstcopy tune`: what each threshold would do to a sample of a stream."""
