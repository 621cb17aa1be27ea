"""Rules that users add in Python, and that the engine stops for between its steps."""
