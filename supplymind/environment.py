"""SupplyMind, as the harness finds it. It wires the game, its arrays and its tools together."""

from functools import partial
from pathlib import Path
from typing import Any, cast

from supplymind.game import baseline, validation, windows
from supplymind.game.case import Game
from supplymind.game.network import network_of
from supplymind.game.phases import role_of
from supplymind.game.recorder import NetworkRecorder
from supplymind.game.reference import Reference, new_search
from supplymind.game.scenario import Scenario
from supplymind.game.tasks import DEFAULT_TASK, ENVIRONMENT_NAME
from supplymind.game.views.typed import DepotObservation, Observation, WarehouseObservation
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.environment import Environment, Seating

LARGE_NETWORK = 20  # warehouses


# Tasks that extend `hidden_motives` with other partners. The second suite is played only to report.
SUITES = {
    "known_partners": (
        "among_loyalists",
        "among_hagglers",
        "among_turncoats",
        "among_liars",
        "among_misers",
        "among_plain_dealers",
    ),
    "held_out_partners": (
        "among_cartels",
        "among_feuds",
        "among_learners",
        "among_stoics",
        "among_baiters",
        "among_chimeras",
    ),
}
POPULATIONS = tuple(task for tasks in SUITES.values() for task in tasks)


def _bank_sizes(scenario: Scenario) -> tuple[int, int]:
    if scenario.name in POPULATIONS:
        return 0, 50
    if scenario.name in ("hidden_motives", "open_bargaining", "good_faith"):
        return 30, 100
    return (50, 50) if len(scenario.warehouses) >= LARGE_NETWORK else (100, 200)


def _seating(scenario: Scenario) -> Seating:
    network = network_of(scenario)
    return network.remembered(
        "seating",
        lambda: Seating(
            roles={agent: role_of(agent) for agent in network.agents},
            groups={"warehouses": network.warehouses},
            observations={
                "orchestrator": Observation,
                "depot": DepotObservation,
                "warehouse": WarehouseObservation,
            },
            game=Game.waiting_for,
            arrays=_array_seat,
        ),
    )


def _array_seat(game: Game, seat: str) -> Any:
    from supplymind.envs.array_seat import ArraySeat  # typed play need not wait for the arrays' code

    return ArraySeat(game, seat)


def _diagnose(trace: Any) -> Any:
    from supplymind.display.report import further_data  # which loads pandas

    return further_data(trace)


ENVIRONMENT = Environment(
    name=ENVIRONMENT_NAME,
    folder=Path(__file__).parent,
    tasks=(
        "cooperative_restock",
        "scarcity_negotiation",
        "crisis_coalition",
        "national_network",
        "hidden_motives",
        "open_bargaining",
        "good_faith",
        *POPULATIONS,
    ),
    suites=SUITES,
    default_task=DEFAULT_TASK,
    flagships=("good_faith", "hidden_motives", "held_out_partners"),
    scenario_model=Scenario,
    observation_model=Observation,
    action_model=Proposal,
    game=Game,
    policies={
        "noop": baseline.noop,
        "random": cast(type, baseline.Random),
        "reactive": baseline.reactive,
        "reference": Reference,
    },
    ladder=("noop", "random", "reactive", "planner", "memoryless", "adaptive", "informed", "reference"),
    bank_sizes=_bank_sizes,
    keeps_case=validation.has_room,
    seating=_seating,
    place_case=windows.placed,
    check_scenario=partial(validation.check_scenario, planner="adaptive"),
    check_gradable=lambda game: new_search(game.world),
    diagnoser=_diagnose,
    recorder=NetworkRecorder,
)
