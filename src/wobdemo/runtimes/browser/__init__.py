"""The embedded runtime: the task pages in headless Chromium, on a clock that we advance."""
