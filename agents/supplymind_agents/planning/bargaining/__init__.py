"""What `adaptive` and `informed` add where there are turns, messages, promises or pools. Start at `turn`."""
