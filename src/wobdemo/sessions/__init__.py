"""Whatever plays an episode: people, agents, replay and revival, and what records them."""
