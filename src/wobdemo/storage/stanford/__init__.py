"""The JSON demonstrations of Stanford's MiniWoB++ corpus, and of the miniwob package's recorder."""
