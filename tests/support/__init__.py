"""Real parts for the tests: a Kafka broker, `firstcopy run` processes and outside programs."""
