"""Finds out what the sites are like, with no list of personalities.

`market` judges them as a whole; `prices`, `treatment`, `honesty` and `joining` learn about each from every
round, and `glance` does without a memory. `steps` puts them in order.
"""
