"""Output for terminals, notebooks and browsers."""
