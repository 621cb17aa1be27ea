"""The sizes that a SupplyMind scenario may have, and so an order history too."""

MOST_CELLS = 5_000_000  # rounds × warehouses × SKUs
MOST_ROUNDS, MOST_WAREHOUSES, MOST_SKUS, MOST_ROADS = 100_000, 500, 200, 20_000
MOST_UNITS = 1_000_000  # in one order, delivery or starting stock
MOST_MONEY, MOST_BUDGET = 1e6, 1e10
