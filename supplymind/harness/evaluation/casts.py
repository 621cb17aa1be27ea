"""A line-up, made ready to be played many times and in other processes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from supplymind.harness.core.lineups import LineUp, Partner, Partners, place, seat_in
from supplymind.harness.core.policies import PolicyLike, policy_fingerprint, policy_label
from supplymind.harness.core.tasks import Task
from supplymind.harness.evaluation.players import Player


@dataclass(frozen=True)
class Cast:
    task: Task
    name: str | None  # in cross-play
    lineup: LineUp
    policies: Mapping[str, PolicyLike]  # the partners', by seat
    players: list[Player]  # the same

    @classmethod
    def of(cls, task: Task, name: str | None, partners: Partners | None, seat: str | None) -> Self:
        seating, seat = seat_in(task, seat, partners)
        policies = place(task, partners, [seat])
        players = [Player.of(policy_label(policy), policy, task.environment) for policy in policies.values()]
        seated = {each: Partner(p.label, p.fresh) for each, p in zip(policies, players, strict=True)}
        return cls(task, name, LineUp(seating, seat, seated), policies, players)

    def player(self, label: str, policy: PolicyLike) -> Player:
        """For the graded seat."""
        environment = self.task.environment
        self.lineup.find(policy, environment)
        player = Player.of(label, policy, environment)
        return player.among(self.players)

    def settings(self) -> dict[str, str]:
        """What must be as it was for a stored run to go on."""
        if not self.policies:
            return {}
        environment = self.task.environment
        digests = (f"{seat}={policy_fingerprint(each, environment)}" for seat, each in self.policies.items())
        return {"seat": self.lineup.seat, "partners": " ".join(digests)}
