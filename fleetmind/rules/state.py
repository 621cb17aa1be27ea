"""One day of dispatching."""

from fleetmind.generator import Conditions, generate
from fleetmind.rules.round import Outcome, play_round
from fleetmind.scenario import Scenario
from supplymind.harness.core.environment import Game


class FleetState(Game):
    """What the views and the rendering read. `FleetGame` adds those."""

    scenario: Scenario

    def __init__(self, scenario: Scenario, case_seed: int) -> None:
        super().__init__(scenario, case_seed)
        self.day = generate(scenario, case_seed)
        self.couriers = self.day.start
        self.round_index = 0
        self.total_reward = 0.0
        self.outcomes: list[Outcome] = []

    @property
    def done(self) -> bool:
        return self.round_index == len(self.day.rounds)

    @property
    def today(self) -> Conditions:
        """Once the day is over, no orders are left."""
        if self.done:
            return self.day.rounds[-1]._replace(orders=[0] * len(self.couriers))
        return self.day.rounds[self.round_index]

    def play(self, target: tuple[int, ...], fault: str | None = None) -> float:
        """A step, given the counts in the zones' order. Returns its reward."""
        today = self.day.rounds[self.round_index]
        self.round_index += 1
        outcome = play_round(self.scenario, self.couriers, today, target, self.done, fault)
        reward = outcome.reward
        self.couriers = outcome.couriers
        self.total_reward += reward
        self.outcomes.append(outcome)
        return reward

    def metrics(self) -> dict[str, float]:
        outcomes = self.outcomes
        served = sum([outcome.served for outcome in outcomes])
        missed = sum([outcome.missed for outcome in outcomes])
        return {
            "served_orders": served,
            "missed_orders": missed,
            "service_rate": served / (served + missed) if missed else 1.0,
            "couriers_moved": sum([count for outcome in outcomes for _, _, count in outcome.moves]),
            "move_cost": sum([outcome.move_cost for outcome in outcomes]),
            "illegal_entries": sum([outcome.refusal is not None for outcome in outcomes]),
        }

    def narrate(self) -> list[str]:
        if not self.outcomes:
            return []
        last, names = self.outcomes[-1], self.scenario.zone_ids
        missed = f"{last.missed} (-{last.missed_penalty:g})" if last.missed else "none"
        lines = [f"Served {last.served} (+{last.revenue:g}), missed {missed}."]
        if last.moves:
            routes = (f"{count} from {names[a]} to {names[b]}" for (a, b), count in last.routes().items())
            lines.append(f"Moved {', '.join(routes)} (-{last.move_cost:g}).")
        if last.refusal:
            lines.append(f"Nobody moved: {last.refusal} (-{last.invalid_penalty:g}).")
        return lines
