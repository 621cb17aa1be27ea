"""A board of stored runs, each of which is replayed first."""
