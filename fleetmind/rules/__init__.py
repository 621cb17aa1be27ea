"""The rules. Start with `round.py`; `shifts.py` lists and builds legal moves."""
