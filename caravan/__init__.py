"""Caravan: lay out a floor plan."""
