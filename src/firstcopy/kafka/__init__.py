"""The service on Kafka: topics, changelog, owner and standby."""
