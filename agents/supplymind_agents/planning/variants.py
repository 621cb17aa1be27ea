"""The planner's forms, the variants that the audit compares, and which numbers each gets in which game."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from supplymind.game.network import network_of
from supplymind.game.rules.state import RULES, Board
from supplymind.harness.core.tasks import builtin_task
from supplymind.harness.errors import check_format_version
from supplymind_agents.planning.settings import Settings

TUNED = Path(__file__).with_name("tuned.json")
TUNED_FORMAT = 1
# On these, whose scores never move, the variants released with them look sites up among the presets.
FIRST_TASKS = ("scarcity_negotiation", "cooperative_restock", "crisis_coalition", "national_network")
LATER_VARIANTS = ("memoryless", "ignores_relationships", "doubts_alike")
MOTIVES_TASK, ANY_TASK = "hidden_motives", "any"
LONE_SITE = "one site"
FORMS = ("planner", "memoryless", "adaptive", "informed")

# How each variant departs from `memory.USUAL_HABITS`. The last three differ in their world, and so in tuning.
HABITS: dict[str, dict[str, bool]] = {
    "planner": {"pools": True},
    "memoryless": {"forgets": True},
    "adaptive": {},
    "informed": {"is_told": True},
    "depot_only": {"trades": False, "invites": False},
    "no_loans": {"borrows": False},
    "no_deferrals": {"defers": False},
    "no_coalitions": {"invites": False},
    "no_procurement": {"procures": False},
    "always_invites": {"always_invites": True},
    "always_defers": {"always_defers": True},
    "ignores_relationships": {"minds_manners": False},
    "doubts_alike": {"doubts_alike": True},
    "all_cooperative": {},
    "all_selfish": {},
    "frozen_relationships": {},
}


@cache
def _tuned() -> dict[str, Any]:
    stored = json.loads(TUNED.read_text(encoding="utf-8"))
    check_format_version(stored["format_version"], TUNED_FORMAT)
    return stored["tasks"]


def tuned_settings(task: str, variant: str) -> Settings:
    """A variant that was not tuned there gets `adaptive`'s, so that dropping a dead lever changes nothing."""
    if task == LONE_SITE:  # with no other to take a surplus or to save stock for, procuring is a gamble
        usual = tuned_settings(ANY_TASK, variant)
        return usual._replace(restock_hope=0.0, depot_thrift=0.0, deferral_cost=3 * usual.deferral_cost)
    tuned, form = _tuned(), variant if variant in FORMS else "adaptive"
    own, fallback = tuned.get(task, {}), tuned[FIRST_TASKS[0] if task in FIRST_TASKS else ANY_TASK]
    return Settings(**(own.get(variant) or own.get(form) or fallback[form]))


def habits_for(task: str, variant: str) -> dict[str, bool]:
    return HABITS[variant] | {"infers": task not in FIRST_TASKS or variant in LATER_VARIANTS}


def kindred_task(name: str, board: Board) -> str:
    """The task whose settings suit a game, by what is public.

    A first task must have its name and its rules. A game is like `hidden_motives` if the same is fair in it.
    """
    if name in FIRST_TASKS and _public_rules(board) == _public_rules(_board_of(name)):
        return name
    if board.rules["warehouses"] == 1:
        return LONE_SITE
    fair, usual = (each.rules[["fair_share", "lowball_share"]] for each in (board, _board_of(MOTIVES_TASK)))
    return MOTIVES_TASK if fair == usual else ANY_TASK


@cache
def _board_of(task: str) -> Board:
    scenario: Any = builtin_task(task, "supplymind").scenario
    return network_of(scenario).new_world()


def _public_rules(board: Board) -> tuple[Any, ...]:
    rules = [board.rules[name] for name in RULES.names or () if name != "starting_budget"]
    return rules, board.skus.tolist(), board.supply[:-1][["per_round", "top_up_to"]].tolist()
