"""The page on which episodes are reviewed and discarded."""
