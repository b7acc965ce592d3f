"""Choosing among episodes, and totalling them."""
