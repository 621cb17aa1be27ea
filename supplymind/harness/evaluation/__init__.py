"""Plays policies on the same cases, and says how far the results can be trusted.

A `plan` lists the `jobs`. `run` has them played, by `dispatch` or on a `cluster`, and keeps them in a
`store`. `results` holds the statistics, which `tables` and `plots` show. `sweeps` varies a scenario.
"""
