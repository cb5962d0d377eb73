"""A whole corpus, from files or from memory: less what a reference has, and less its copies."""
