"""Questions about a whole corpus, which need no store: its similar pairs and its signatures."""
