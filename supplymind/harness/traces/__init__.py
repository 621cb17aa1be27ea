"""Episodes as JSON Lines: recording, reading, replaying and forking."""
