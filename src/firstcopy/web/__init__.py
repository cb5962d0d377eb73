"""What is served over HTTP: health and checks, the review server, and the script for editors."""
