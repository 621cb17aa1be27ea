"""Observations and actions as flat float32 vectors. What the talks add follows the usual numbers."""
