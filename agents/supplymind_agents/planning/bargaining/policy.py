"""Bargaining as a policy: from a typed observation with talks to a typed proposal."""

from typing import Any

from supplymind.game.views.acting import read_proposal
from supplymind.game.views.observed_board import RebuiltTalks
from supplymind.game.views.typed import Observation
from supplymind.game.views.typed_actions import Proposal
from supplymind_agents.planning.bargaining.notes import Notes, new_notes
from supplymind_agents.planning.bargaining.tactics import tuned_numbers
from supplymind_agents.planning.bargaining.turn import take_turn, tell_all


class Bargainer:
    notes: Notes

    def __init__(self, variant: str) -> None:
        self._variant = variant
        self._seen: RebuiltTalks | None = None
        self._moment = -1, -1

    def take_turn(self, observation: Observation, world: Any = None) -> Proposal:
        """Only a privileged policy has the world to give."""
        moment = observation.round, observation.talks.turn if observation.talks else 0
        if self._seen is None or moment <= self._moment:  # a new episode
            self._seen = RebuiltTalks(observation)
            self.notes = new_notes(self._seen.board, tuned_numbers(self._variant), self._variant)
        self._seen.show(observation)
        self._moment = moment
        if world is not None:
            tell_all(world, self.notes)
        take_turn(self._seen.board, self.notes)
        return read_proposal(self._seen, self._seen.board)
