"""Text to shingle hashes and band keys."""
