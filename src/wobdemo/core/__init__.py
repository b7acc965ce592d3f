"""The types that everything shares: events, tasks, DOMs, gestures, episodes and errors."""
