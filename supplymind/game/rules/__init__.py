"""The rules, written once as compiled functions. Start with `round.py`; `state.py` names the tables."""
