"""Stored demonstrations, to and from Episode. Nothing here needs a browser or a network."""
