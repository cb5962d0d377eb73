"""The release's number. The package's metadata is built from it, and the chart repeats it."""

VERSION = "0.2.0"
