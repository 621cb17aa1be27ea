"""SupplyMind: a benchmark for agents that orchestrate other agents.

Names load on first use, so that the other environments can use the harness without SupplyMind's engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

if TYPE_CHECKING:
    from supplymind import analysis
    from supplymind.envs.aec import env
    from supplymind.envs.encodings import decode_proposal, encode_proposal
    from supplymind.envs.parallel import parallel_env
    from supplymind.envs.parallel_batch import parallel_batch
    from supplymind.game.baseline import reactive
    from supplymind.game.scenario import Scenario
    from supplymind.game.views.typed import DepotObservation, Observation, WarehouseObservation
    from supplymind.game.views.typed_actions import Proposal
    from supplymind.harness.core.episode import Episode
    from supplymind.harness.core.policies import array_policy
    from supplymind.harness.core.tasks import ScenarioWarning, load_task, load_tasks
    from supplymind.harness.errors import ActionError, PartnerError, ScenarioError, UsageError
    from supplymind.harness.evaluation import Results, cross_play, evaluate
    from supplymind.harness.traces.trace import Trace, load_traces
    from supplymind.history import EXAMPLE_ORDERS, HistoryWarning
    from supplymind.history.summary import summarize_history
    from supplymind.replies import best_replies

__all__ = [
    "EXAMPLE_ORDERS",
    "ActionError",
    "DepotObservation",
    "Episode",
    "HistoryWarning",
    "Observation",
    "PartnerError",
    "Proposal",
    "Results",
    "Scenario",
    "ScenarioError",
    "ScenarioWarning",
    "Trace",
    "UsageError",
    "WarehouseObservation",
    "analysis",
    "array_policy",
    "best_replies",
    "cross_play",
    "decode_proposal",
    "encode_proposal",
    "env",
    "evaluate",
    "load_task",
    "load_tasks",
    "load_traces",
    "parallel_batch",
    "parallel_env",
    "reactive",
    "summarize_history",
]

_HOMES = {
    "game.baseline": ("reactive",),
    "envs.parallel": ("parallel_env",),
    "envs.parallel_batch": ("parallel_batch",),
    "envs.encodings": ("encode_proposal", "decode_proposal"),
    "replies": ("best_replies",),
    "envs.aec": ("env",),
    "harness.core.episode": ("Episode",),
    "harness.core.policies": ("array_policy",),
    "harness.errors": ("ActionError", "PartnerError", "ScenarioError", "UsageError"),
    "harness.evaluation": ("Results", "cross_play", "evaluate"),
    "harness.core.tasks": ("ScenarioWarning", "load_task", "load_tasks"),
    "harness.traces.trace": ("Trace", "load_traces"),
    "history": ("EXAMPLE_ORDERS", "HistoryWarning"),
    "history.summary": ("summarize_history",),
    "game.scenario": ("Scenario",),
    "game.views.typed": ("DepotObservation", "Observation", "WarehouseObservation"),
    "game.views.typed_actions": ("Proposal",),
}


def __getattr__(name: str) -> Any:
    if name == "analysis":
        return import_module("supplymind.analysis")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"supplymind.{module}"), name)
    raise AttributeError(f"module 'supplymind' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


gymnasium.register(
    "SupplyMind-v0",
    entry_point="supplymind.envs.orchestrator:SupplyMindEnv",
    vector_entry_point="supplymind.envs.orchestrator:SupplyMindVectorEnv",
    order_enforce=False,  # the env checks for itself, and a wrapper would share the game with a copy
    disable_env_checker=True,
)
if hasattr(pettingzoo, "register"):  # older releases have no registry
    pettingzoo.register("parallel", "SupplyMind-v0", "supplymind.envs.parallel:parallel_env")
    pettingzoo.register("aec", "SupplyMind-v0", "supplymind.envs.aec:env")
