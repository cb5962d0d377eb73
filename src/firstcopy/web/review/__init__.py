"""`firstcopy review`: what was set aside, in a browser."""
