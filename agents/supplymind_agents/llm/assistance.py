"""What `adaptive` believes and would play, in words, for a model that has the last word."""

from typing import Any

from supplymind.harness.core import registry
from supplymind.harness.core.models import Action, View
from supplymind.harness.core.policies import find_policy, policy_names
from supplymind.harness.errors import FatalPolicyError
from supplymind_agents.llm.briefings import Briefing
from supplymind_agents.llm.briefings.words import lines, listed, name, number

PLANNER = "adaptive"


class Assistant:
    """For one episode. The planner sees the observations that the model sees, and nothing else."""

    def __init__(self, observation: View) -> None:
        for environment in registry.environments():
            if isinstance(observation, environment.observation_model) and PLANNER in policy_names(
                environment
            ):
                planner: Any = find_policy(PLANNER, environment)
                self._planner = planner()
                return
        raise FatalPolicyError(f"there is no {PLANNER} to assist a model in this seat: use llm, unassisted")

    def rules(self) -> str:
        return lines(
            "# Your assistant",
            "A planner sees what you see. After each situation come its beliefs and its proposal. Only your"
            " answer is played: repeat the proposal, change it or replace it.",
            # The columns are told where they are defined, so that the two cannot part.
            "Its beliefs: " + " ".join((self._planner.beliefs.__doc__ or "").partition("\n\n")[2].split()),
        )

    def advise(self, briefing: Briefing) -> tuple[Action, str]:
        proposal = briefing.parse(self._planner(briefing.observation))
        return proposal, lines(self._beliefs(), f"The planner proposes: {briefing.as_text(proposal)}")

    def _beliefs(self) -> str:
        table = self._planner.beliefs()
        latest = table[table["round"] == table["round"].max()].drop(columns="round")
        rows = (
            " ".join(name(cell) if isinstance(cell, str) else number(cell) for cell in row)
            for row in latest.itertuples(index=False)
        )
        return listed(f"The planner believes ({' '.join(latest.columns)})", rows, "\n")
