"""`adaptive` without one of its skills, or in an altered world. Each retunes some of its numbers."""

import json
from functools import cache, partial
from pathlib import Path
from typing import Any

from supplymind.audit.worlds import WORLDS
from supplymind.harness.core.policies import find_policy
from supplymind.harness.core.tasks import Task

TUNED = Path(__file__).with_name("ablations.json")

LEVERS = ("no_loans", "no_deferrals", "no_coalitions", "no_procurement", "frozen_relationships")
AUTOMATIC = ("always_invites", "always_defers")
OF_TRADE = ("depot_only", "all_cooperative", "all_selfish", *LEVERS, *AUTOMATIC)
OF_MOTIVES = ("ignores_relationships", "doubts_alike")  # where sites have behaviours
OF_TALKS = {  # each with the switch that it needs
    "one_turn": "turns",
    "no_promises": "promises",
    "defaults": "promises",
    "breaks_promises": "promises",
    "deaf": "messages",
    "believes_all": "messages",
    "no_say": "pools",
    "invites_everyone": "pools",
}
TRICKS = ("defaults", "flatters", "slanders", "pads")
# Where a broken promise costs welfare
OF_GOOD_FAITH = ("deaf", "believes_all", "no_promises", "no_say")
WITH_TRICKS = dict.fromkeys(TRICKS, "adaptive")  # each with the policy to which it is added
WITH_TRICKS |= {f"memoryless_{trick}": "memoryless" for trick in TRICKS}
# Around which each is tuned
TASKS: dict[str, tuple[str, ...]] = dict.fromkeys(OF_TRADE, ("scarcity_negotiation", "crisis_coalition"))
TASKS |= dict.fromkeys(OF_MOTIVES, ("hidden_motives",)) | dict.fromkeys(OF_TALKS, ("open_bargaining",))
TASKS |= {name: (*TASKS.get(name, ()), "good_faith") for name in (*OF_GOOD_FAITH, *WITH_TRICKS)}


@cache
def tuned() -> dict[str, Any]:
    return json.loads(TUNED.read_text(encoding="utf-8"))


def ablation(name: str, task: Task) -> Any:
    """What makes its policy for each episode."""
    adaptive: Any = find_policy("adaptive", task.environment)
    return partial(adaptive, variant="adaptive" if name in WORLDS else name, settings=tuned()[name])
