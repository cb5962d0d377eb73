"""What became of a run's events: reading its outputs, audit, explain, release and block."""
