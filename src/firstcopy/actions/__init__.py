"""What people have asked of a run, what was answered, and the blocks that follow from it."""
