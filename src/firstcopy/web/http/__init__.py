"""What a replica serves: health, metrics and `POST /v1/check`."""
