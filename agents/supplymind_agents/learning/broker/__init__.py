"""The orchestrator's network that prices every possible deal, and picks them one at a time."""
