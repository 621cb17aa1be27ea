"""What the environments share. It names none of them, and finds each through its entry point."""
