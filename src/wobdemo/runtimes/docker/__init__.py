"""Docker Engine, through docker-py."""
