"""Copies /app out of the world-of-bits image, and patches it."""
