"""The game as text, as a picture and in a browser."""
