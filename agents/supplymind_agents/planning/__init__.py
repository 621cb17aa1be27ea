"""One planning policy for SupplyMind, in four forms that differ in what they know about the sites.

Each turn it updates its beliefs (`inference`), works out what a unit is worth at each site (`worth`), and
then makes the deals (`deals`) and pulls the other levers (`levers`) that gain most. `turn` lists the steps.
"""

from supplymind_agents.planning.policies import Adaptive, Informed, Memoryless, Planner

__all__ = ["Adaptive", "Informed", "Memoryless", "Planner"]
