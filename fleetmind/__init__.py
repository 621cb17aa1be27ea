"""Fleetmind: rebalance couriers before hidden demand."""
