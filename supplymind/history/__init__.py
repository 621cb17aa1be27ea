"""A scenario's demand from an order history, and the rest of the scenario sized to fit it."""

from pathlib import Path

EXAMPLE_ORDERS = Path(__file__).parent / "synthetic_orders.csv"


class HistoryWarning(UserWarning):
    """A history was read, but may not mean what it was taken for."""
