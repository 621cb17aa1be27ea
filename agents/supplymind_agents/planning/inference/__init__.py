"""Finds out what the sites are like, with no list of types. It is used on all but the first four tasks.

`prices`, `treatment` and `honesty` learn from each round, `glance` does without a memory, and `bids`
turns what they find into a price for a deal. `steps` puts them in order.
"""
