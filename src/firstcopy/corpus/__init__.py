"""Commands on a whole corpus or a sample of one: pairs, sign, tune, learn and seed."""
