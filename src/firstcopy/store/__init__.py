"""What is remembered, in RocksDB: originals, postings and expiry."""
