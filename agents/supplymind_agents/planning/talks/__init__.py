"""What the planner adds where there are turns, messages, promises or pools. Start at `steps`."""
