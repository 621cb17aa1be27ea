"""One planning policy for SupplyMind, in three forms that differ only in what they know about the sites.

Each round it updates its beliefs (`beliefs`), works out what a unit is worth at each site (`worth`), and
then makes the deals (`deals`) and pulls the other levers (`levers`) that gain most. `turn` lists the steps.
"""

from supplymind_agents.planning.policies import Adaptive, Informed, Planner

__all__ = ["Adaptive", "Informed", "Planner"]
