"""Measures firstcopy beside its peers. `python -m benchmarks --help` lists the parts."""
