"""A third party's environment, small enough to work out by hand.

Each day has a hidden demand from 0 to `most`. Stocking earns 2 a unit sold and costs 1 a unit stocked.
"""

from pathlib import Path

import numpy as np

from supplymind.harness import Action, Environment, Game, PrivilegedPolicy, Scenario, SplitMix64, View, Whole


class ToyScenario(Scenario):
    days: int = 3
    most: int = 9
    fixed: bool = False


class Forecast(View):
    day: int
    at_least: int


class Stock(Action):
    units: Whole = 0


class Market(Game):
    def __init__(self, scenario, case_seed):
        super().__init__(scenario, case_seed)
        rng = SplitMix64(case_seed)
        self.demands = [4 if scenario.fixed else rng.integer(0, scenario.most) for _ in range(scenario.days)]
        self.day = self.sold = self.illegal = 0

    @property
    def done(self):
        return self.day == self.scenario.days

    def observe(self):
        return Forecast(day=self.day, at_least=0 if self.done else self.demands[self.day] // 2)

    def step(self, action):
        self.illegal += action.units < 0
        units = max(action.units, 0)
        sold = min(units, self.demands[self.day])
        self.sold += sold
        self.day += 1
        return float(2 * sold - units), {"sold": sold}

    def metrics(self):
        return {"fill_rate": self.sold / max(sum(self.demands), 1), "illegal_entries": self.illegal}

    def narrate(self):
        return [f"sold {self.sold} so far"]

    def render_text(self):
        return f"day {self.day}"

    def render_image(self):
        return np.zeros((2, 2, 3), np.uint8)


class Reference(PrivilegedPolicy):
    def __call__(self, observation):
        return Stock(units=self.game.demands[observation.day])


def bold(observation):
    return {"units": 2 * observation.at_least}


ENVIRONMENT = Environment(
    name="toy",
    folder=Path(__file__).parent,
    tasks=("toy_week", "toy_puzzle"),
    suites={"toy_box": ("toy_week", "toy_puzzle")},
    default_task="toy_week",
    scenario_model=ToyScenario,
    observation_model=Forecast,
    action_model=Stock,
    game=Market,
    policies={
        "noop": lambda observation: {},
        "random": lambda observation: {"units": observation.day * 5 % 7},
        "reactive": lambda observation: {"units": observation.at_least},
        "reference": Reference,
    },
    bank_sizes=lambda scenario: (1, 1) if scenario.fixed else (5, 12),
    keeps_case=lambda anchors: anchors.reference - anchors.baseline >= 7,
)
