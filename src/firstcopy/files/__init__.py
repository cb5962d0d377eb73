"""`firstcopy file`: files in, files out."""
