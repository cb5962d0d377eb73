"""From signed events to verdicts: candidates, the rules, and the engine around them."""
