"""`POST /v1/check`: what the stream would make of an event, asked before publishing it."""
