"""Tools that account for verdicts: audit, explain, release and tune."""
