"""What compiled code is built with: compiling, hashing, sets."""
