"""The SQLite file: a copy of the outputs that can be searched, and rebuilt from them."""
