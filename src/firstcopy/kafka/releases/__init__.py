"""Following the releases topic, and answering the requests in it."""
