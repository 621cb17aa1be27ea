"""One planning policy for SupplyMind, in four forms that differ only in what they know about the sites.

Each round it updates its beliefs (`inference`, or `beliefs` on the first four tasks), works out what a unit
is worth at each site (`worth`), and then makes the deals (`deals`) and pulls the other levers (`levers`) that
gain most. `turn` lists the steps.
"""

from supplymind_agents.planning.policies import Adaptive, Informed, Memoryless, Planner

__all__ = ["Adaptive", "Informed", "Memoryless", "Planner"]
