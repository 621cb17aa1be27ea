"""A scenario's demand from an order history, and the rest of the scenario sized to fit it."""

from pathlib import Path

EXAMPLE_ORDERS = Path(__file__).parent / "synthetic_orders.csv"


class HistoryWarning(UserWarning):
    """A scenario file of version 1 or 2 plays as it did, with a history that would now be refused."""
