"""The rules. Start with `round.py`; `metrics.py` scores a layout, and `floor.py` is the geometry."""
