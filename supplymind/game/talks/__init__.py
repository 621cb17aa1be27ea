"""The rules of turns, messages, promises and pools. Start at `round.py`."""
