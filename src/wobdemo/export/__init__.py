"""Episodes as training sets."""
