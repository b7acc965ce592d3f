"""Runs stored input again on the live task, to prove that it earns the stored reward."""
