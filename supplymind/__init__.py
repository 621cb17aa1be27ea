"""SupplyMind: a benchmark for agents that orchestrate other agents.

The names in `__init__.pyi` load on first use, so that the other environments do not load SupplyMind's engine.
"""

import gymnasium
import lazy_loader
import pettingzoo

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

gymnasium.register(
    "SupplyMind-v0",
    entry_point="supplymind.envs.orchestrator:SupplyMindEnv",
    vector_entry_point="supplymind.envs.orchestrator:SupplyMindVectorEnv",
    order_enforce=False,  # the env checks for itself, and a wrapper would share the game with a copy
    disable_env_checker=True,
)
pettingzoo.register("parallel", "SupplyMind-v0", "supplymind.envs.parallel:parallel_env")
pettingzoo.register("aec", "SupplyMind-v0", "supplymind.envs.parallel:env")
