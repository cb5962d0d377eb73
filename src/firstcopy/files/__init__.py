"""`firstcopy file`: JSON Lines in, JSON Lines out."""
